package main

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func read(ctx context.Context, bootstrap, topic, isolationLevel string) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	admin := kadm.NewClient(connect(bootstrap))
	level, listEnds := kgo.ReadUncommitted(), admin.ListEndOffsets
	if isolationLevel == "read_committed" {
		level, listEnds = kgo.ReadCommitted(), admin.ListCommittedOffsets
	}
	listed, err := listEnds(ctx, topic)
	check(err)
	check(listed.Error())
	ends := map[int32]int64{}
	listed.Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 {
			ends[end.Partition] = end.Offset
		}
	})

	output := bufio.NewWriter(os.Stdout)
	client := connect(bootstrap, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(level), kgo.KeepControlRecords(),
		kgo.FetchMaxWait(100*time.Millisecond))
	for len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		check(fetches.Err())
		for record := range fetches.RecordsAll() {
			end := ends[record.Partition]
			if record.Offset < end {
				check(json.NewEncoder(output).Encode(describe(record)))
			}
			if record.Offset >= end-1 {
				delete(ends, record.Partition)
			}
		}
	}
	check(output.Flush())
}

func describe(record *kgo.Record) map[string]any {
	entry := map[string]any{"partition": record.Partition, "offset": record.Offset, "epoch": record.ProducerEpoch}
	if record.Attrs.IsControl() {
		// The key is a version and a type, of two bytes each.
		entry["marker"] = []string{"abort", "commit"}[record.Key[3]]
	} else {
		entry["key"], entry["value"] = string(record.Key), string(record.Value)
	}
	return entry
}
