package main

import (
	"context"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// transactor is one transactional producer, which counts what it sends.
type transactor struct {
	ctx     context.Context
	client  *kgo.Client
	value   func(index int) []byte
	records int
}

func (t *transactor) send() {
	t.client.Produce(t.ctx, kgo.SliceRecord(t.value(t.records)), mustSucceed)
	t.records++
}

func (t *transactor) transact(outcome kgo.TransactionEndTry, fill func()) {
	check(t.client.BeginTransaction())
	fill()
	check(t.client.Flush(t.ctx))
	check(t.client.EndTransaction(t.ctx, outcome))
}

// measure times `step`, and then holds that a read_committed consumer gets exactly what the step sent.
func measure(ctx context.Context, work job, step func(*transactor)) figures {
	client := connect(work, kgo.TransactionalID(work.Topic), kgo.ProducerLinger(5*time.Millisecond))
	defer client.Close()
	producer := &transactor{ctx: ctx, client: client, value: jsonValues(work)}
	// This keeps finding the coordinator out of the time, and gives the consumer a record that it must skip.
	producer.transact(kgo.TryAbort, producer.send)
	producer.records = 0
	result := timed(work, func() { step(producer) })
	if count := countCommitted(ctx, work); count != producer.records {
		log.Fatalf("a read_committed consumer got %d records, after %d were committed", count, producer.records)
	}
	result["records"] = float64(producer.records)
	return result
}

// largeTransactions sends the job's records as fast as it can, and commits each time that TransactionMs have passed.
func largeTransactions(ctx context.Context, work job) figures {
	return measure(ctx, work, func(producer *transactor) {
		for producer.records < work.Records {
			producer.transact(kgo.TryCommit, func() {
				dueAt := time.Now().Add(time.Duration(work.TransactionMs) * time.Millisecond)
				for producer.records < work.Records && time.Now().Before(dueAt) {
					producer.send()
				}
			})
		}
	})
}

// smallTransactions commits TransactionRecords at a time, one transaction after another, for the job's Seconds.
func smallTransactions(ctx context.Context, work job) figures {
	return measure(ctx, work, func(producer *transactor) {
		for endAt := time.Now().Add(time.Duration(work.Seconds) * time.Second); time.Now().Before(endAt); {
			producer.transact(kgo.TryCommit, func() {
				for range work.TransactionRecords {
					producer.send()
				}
			})
		}
	})
}

// settledEnds gives the end of each partition that holds anything, once no transaction is open.
// A broker may answer the last commit before it has written the markers.
func settledEnds(ctx context.Context, work job) map[int32]int64 {
	admin := kadm.NewClient(connect(work))
	defer admin.Close()
	for {
		stable, err := admin.ListCommittedOffsets(ctx, work.Topic)
		check(err)
		check(stable.Error())
		latest, err := admin.ListEndOffsets(ctx, work.Topic)
		check(err)
		check(latest.Error())
		ends, isSettled := map[int32]int64{}, true
		latest.Each(func(end kadm.ListedOffset) {
			isSettled = isSettled && stable[work.Topic][end.Partition].Offset == end.Offset
			if end.Offset > 0 {
				ends[end.Partition] = end.Offset
			}
		})
		if isSettled {
			return ends
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func countCommitted(ctx context.Context, work job) (count int) {
	ends := settledEnds(ctx, work)
	client := connect(work, kgo.ConsumeTopics(work.Topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords())
	defer client.Close()
	for len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		check(fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) {
			if !record.Attrs.IsControl() {
				count++
			} else if record.Offset == ends[record.Partition]-1 {
				delete(ends, record.Partition)
			}
		})
	}
	return count
}
