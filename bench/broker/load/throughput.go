package main

import (
	"context"
	"log"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// jsonValues hands out slices of a long run of JSON events, so that they compress as such events do.
// None repeats within a batch.
func jsonValues(work job) func(index int) []byte {
	count := 2*int(work.BatchBytes)/work.RecordBytes + 1
	next, _ := shopEvents(work)
	var pool []byte
	for id := 0; len(pool) < count*work.RecordBytes; id++ {
		pool = append(pool, next(id).Value...)
	}
	return func(index int) []byte { return pool[index%count*work.RecordBytes:][:work.RecordBytes] }
}

func mustSucceed(_ *kgo.Record, err error) { check(err) }

// totalOf gives the number of records to send and read, which a flood lowers when its time is up.
func totalOf(work job) *atomic.Int64 {
	var total atomic.Int64
	total.Store(int64(work.Records))
	return &total
}

// timeUp starts the job's MaxMs, if it has any.
func timeUp(work job) *atomic.Bool {
	var isUp atomic.Bool
	if work.MaxMs > 0 {
		time.AfterFunc(time.Duration(work.MaxMs)*time.Millisecond, func() { isUp.Store(true) })
	}
	return &isUp
}

// flood prepares to send as fast as the server acknowledges. It lingers for 5 ms, as Kafka's own producer does.
func flood(ctx context.Context, work job, total *atomic.Int64) func() {
	// Five batches of a partition are in flight at most. A far longer queue would only outlast the job's MaxMs.
	buffer := kgo.MaxBufferedBytes(min(maxBufferedBytes, 32*int(work.BatchBytes)*int(work.Partitions)))
	client := connect(work, kgo.ProducerLinger(5*time.Millisecond), buffer)
	_, _, err := client.ProducerID(ctx)
	check(err)
	value := jsonValues(work)
	return func() {
		isUp := timeUp(work)
		for index := 0; int64(index) < total.Load(); index++ {
			// Before the last record is sent, or a reader could have it and wait for another.
			if isUp.Load() {
				total.Store(int64(index + 1))
			}
			client.Produce(ctx, kgo.SliceRecord(value(index)), mustSucceed)
		}
		check(client.Flush(ctx))
	}
}

func transfer(work job, total *atomic.Int64, step func()) figures {
	result := timed(work, step)
	result["records"] = float64(total.Load())
	return result
}

func produce(ctx context.Context, work job) figures {
	total := totalOf(work)
	return transfer(work, total, flood(ctx, work, total))
}

func consume(ctx context.Context, work job) figures {
	total := totalOf(work)
	return transfer(work, total, func() { readAll(ctx, work, total, func(*kgo.Record) {}) })
}

// tail is a consumer that follows a flood, timed until it has the last record.
func tail(ctx context.Context, work job) figures {
	total := totalOf(work)
	send := flood(ctx, work, total)
	return transfer(work, total, func() {
		go send()
		readAll(ctx, work, total, func(*kgo.Record) {})
	})
}

// endOffsets gives each partition's end, for a later job's From.
func endOffsets(ctx context.Context, work job) figures {
	listed, err := kadm.NewClient(connect(work)).ListEndOffsets(ctx, work.Topic)
	check(err)
	check(listed.Error())
	ends := figures{}
	listed.Each(func(end kadm.ListedOffset) { ends[strconv.Itoa(int(end.Partition))] = float64(end.Offset) })
	return ends
}

// readAll fails unless it gets exactly that many records of the job's size, at offsets that count up from its From.
// The client checks each batch's CRC.
func readAll(ctx context.Context, work job, total *atomic.Int64, visit func(*kgo.Record)) {
	nextOffsets, starts := make([]int64, work.Partitions), map[int32]kgo.Offset{}
	for partition := range work.Partitions {
		nextOffsets[partition] = work.From[partition]
		starts[partition] = kgo.NewOffset().At(work.From[partition])
	}
	client := connect(work, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{work.Topic: starts}))
	var records, bytes int64
	for records < total.Load() {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			log.Fatalf("after %d of %d records: %v", records, total.Load(), err)
		}
		fetches.EachRecord(func(record *kgo.Record) {
			if record.Offset != nextOffsets[record.Partition] {
				log.Fatalf("partition %d gave offset %d, not %d", record.Partition, record.Offset, nextOffsets[record.Partition])
			}
			nextOffsets[record.Partition]++
			records++
			bytes += int64(len(record.Value))
			visit(record)
		})
	}
	if records != total.Load() || bytes != records*int64(work.RecordBytes) {
		log.Fatalf("read %d records of %d bytes in all, after sending %d of %d bytes each",
			records, bytes, total.Load(), work.RecordBytes)
	}
}
