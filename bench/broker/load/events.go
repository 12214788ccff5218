package main

import (
	"context"
	"fmt"
	"math/rand"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var (
	actions  = []string{"view", "view", "view", "click", "click", "search", "add_to_cart", "purchase"}
	sections = []string{"books", "garden", "kitchen", "electronics", "toys", "outdoors", "music"}
	firstAt  = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
)

// shopEvents makes JSON records of about 200 bytes, the same in every run, and keeps the sums that a table of them
// must have. Each value is weighted by its id, so that one in the wrong row shows. delta/events.ts has the same in SQL.
func shopEvents(work job) (next func(id int) *kgo.Record, sums figures) {
	random, sums := rand.New(rand.NewSource(1)), figures{}
	return func(id int) *kgo.Record {
		key := "user-" + strconv.Itoa(random.Intn(1_000_000))
		session := fmt.Sprintf("%016x", random.Uint64())
		action := actions[random.Intn(len(actions))]
		url := "https://shop.example/" + sections[random.Intn(len(sections))] + "/item/" + strconv.Itoa(random.Intn(200_000))
		cents, quantity, mobile := 1+random.Intn(50_000), 1+random.Intn(9), random.Intn(2)
		at := firstAt.Add(time.Duration(id*10+random.Intn(1000)) * time.Millisecond).Format("2006-01-02T15:04:05.000Z")
		value := fmt.Appendf(make([]byte, 0, 224),
			`{"id":%d,"session":"%s","action":"%s","url":"%s","price":%g,"quantity":%d,"mobile":%t,"sent_at":"%s"}`,
			id, session, action, url, float64(cents)/100, quantity, mobile == 1, at)

		weight := id%100 + 1
		sums["records"]++
		sums["ids"] += float64(id)
		sums["numbers"] += float64(weight * (cents + quantity + mobile))
		sums["texts"] += float64(weight * (len(key) + int(session[0]) + len(action) + len(url) + len(at)))
		sums["valueBytes"] += float64(len(value))
		return &kgo.Record{Key: []byte(key), Value: value, Partition: int32(id % int(work.Partitions))}
	}, sums
}

func produceEvents(ctx context.Context, work job) figures {
	client := connect(work, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(50*time.Millisecond))
	defer client.Close()
	next, sums := shopEvents(work)
	for id := range work.Records {
		client.Produce(ctx, next(id), mustSucceed)
	}
	check(client.Flush(ctx))
	return sums
}

// steadyEvents sends on a fixed schedule, and times each acknowledgement from when its record was due.
func steadyEvents(ctx context.Context, work job) figures {
	client := connect(work, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	defer client.Close()
	_, _, err := client.ProducerID(ctx)
	check(err)
	next, result := shopEvents(work)
	dueAt, delaysMs := schedule(work), make([]float64, work.Records)
	for id := range work.Records {
		time.Sleep(time.Until(dueAt(id)))
		client.Produce(ctx, next(id), func(_ *kgo.Record, err error) {
			check(err)
			delaysMs[id] = time.Since(dueAt(id)).Seconds() * 1000
		})
	}
	check(client.Flush(ctx))
	result["p50Ms"], result["p99Ms"] = percentiles(delaysMs)
	return result
}
