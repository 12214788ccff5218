package main

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The first fifth of a run opens connections and fetch sessions, and is left out of the percentiles.
const leadInShare = 5

// latency sends on a fixed schedule. A record's delay counts from when it was due, not from when it was sent, so
// that a stall is charged to every record that it holds up.
func latency(ctx context.Context, work job) figures {
	producer := connect(work)
	defer producer.Close()
	_, _, err := producer.ProducerID(ctx)
	check(err)
	value := jsonValues(work)
	dueAt := schedule(work)

	go func() {
		for index := range work.Records {
			time.Sleep(time.Until(dueAt(index)))
			numbered := slices.Clone(value(index))
			binary.BigEndian.PutUint64(numbered, uint64(index))
			producer.Produce(ctx, kgo.SliceRecord(numbered), mustSucceed)
		}
	}()

	delaysMs := make([]float64, work.Records)
	result := timed(work, func() {
		readAll(ctx, work, totalOf(work), func(record *kgo.Record) {
			index := int(binary.BigEndian.Uint64(record.Value))
			delaysMs[index] = time.Since(dueAt(index)).Seconds() * 1000
		})
	})
	check(producer.Flush(ctx))
	result["p50Ms"], result["p99Ms"] = percentiles(delaysMs)
	return result
}

// schedule starts now, and tells when each record is due.
func schedule(work job) func(index int) time.Time {
	startedAt := time.Now()
	return func(index int) time.Time {
		return startedAt.Add(time.Duration(index) * time.Second / time.Duration(work.PerSecond))
	}
}

func percentiles(delaysMs []float64) (p50Ms, p99Ms float64) {
	counted := delaysMs[len(delaysMs)/leadInShare:]
	slices.Sort(counted)
	return counted[len(counted)/2], counted[len(counted)*99/100]
}
