package main

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The Java producer's retry.backoff.ms, which also paces its Metadata requests. franz-go's own are 250 ms to 5 s.
const retryBackoff = 100 * time.Millisecond

// gaps writes `PerSecond` records to each partition until stdin closes, and reports the longest time that any partition went
// without an acknowledgement. It then reads the topic, which must hold just what was sent.
func gaps(ctx context.Context, work job) figures {
	client := connect(work, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(retryBackoff),
		kgo.RetryBackoffFn(func(int) time.Duration { return retryBackoff }))
	defer client.Close()
	value := jsonValues(work)
	var lock sync.Mutex
	var longest time.Duration
	lastAt := map[int32]time.Time{}
	acknowledged := func(record *kgo.Record, err error) {
		check(err)
		lock.Lock()
		defer lock.Unlock()
		if before, ok := lastAt[record.Partition]; ok {
			longest = max(longest, time.Since(before))
		}
		lastAt[record.Partition] = time.Now()
	}
	sendRound := func() {
		for partition := range work.Partitions {
			client.Produce(ctx, &kgo.Record{Partition: partition, Value: value(work.Records)}, acknowledged)
			work.Records++
		}
	}

	sendRound()
	check(client.Flush(ctx))
	for window := untilStdinCloses(ctx); window.Err() == nil; time.Sleep(time.Second / time.Duration(work.PerSecond)) {
		sendRound()
	}
	check(client.Flush(ctx))
	readAll(ctx, work, totalOf(work), func(*kgo.Record) {})
	return figures{"longestGapMs": float64(longest.Milliseconds())}
}
