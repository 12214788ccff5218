package main

import (
	"context"
	"crypto/rand"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// randomValues hands out slices of random bytes. None repeats within a batch, so no codec can shrink them.
func randomValues(work job) func(index int) []byte {
	count := 2*int(work.BatchBytes)/work.RecordBytes + 1
	pool := make([]byte, count*work.RecordBytes)
	rand.Read(pool)
	return func(index int) []byte { return pool[index%count*work.RecordBytes:][:work.RecordBytes] }
}

func mustSucceed(_ *kgo.Record, err error) { check(err) }

// produce sends as fast as the server acknowledges. It lingers for 5 ms, as Kafka's own producer does.
func produce(ctx context.Context, work job) figures {
	client := connect(work, kgo.ProducerLinger(5*time.Millisecond))
	defer client.Close()
	_, _, err := client.ProducerID(ctx)
	check(err)
	value := randomValues(work)
	return timed(func() {
		for index := range work.Records {
			client.Produce(ctx, kgo.SliceRecord(value(index)), mustSucceed)
		}
		check(client.Flush(ctx))
	})
}

func consume(ctx context.Context, work job) figures {
	return timed(func() { readAll(ctx, work, connect(work, kgo.ConsumeTopics(work.Topic)), func(*kgo.Record) {}) })
}

// readAll fails unless it gets exactly the job's records and bytes, at offsets that count up from 0.
// The client checks each batch's CRC.
func readAll(ctx context.Context, work job, client *kgo.Client, visit func(*kgo.Record)) {
	nextOffsets := make([]int64, work.Partitions)
	records, bytes := 0, 0
	for records < work.Records {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			log.Fatalf("after %d of %d records: %v", records, work.Records, err)
		}
		fetches.EachRecord(func(record *kgo.Record) {
			if record.Offset != nextOffsets[record.Partition] {
				log.Fatalf("partition %d gave offset %d, not %d", record.Partition, record.Offset, nextOffsets[record.Partition])
			}
			nextOffsets[record.Partition]++
			records++
			bytes += len(record.Value)
			visit(record)
		})
	}
	if records != work.Records || bytes != work.Records*work.RecordBytes {
		log.Fatalf("read %d records of %d bytes in all, after sending %d of %d bytes each",
			records, bytes, work.Records, work.RecordBytes)
	}
}
