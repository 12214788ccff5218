package main

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// topicsOf names the topics of a job that has many.
func topicsOf(work job) []string {
	topics := make([]string, work.Topics)
	for index := range topics {
		topics[index] = fmt.Sprint(work.Topic, "-", index)
	}
	return topics
}

func createTopics(ctx context.Context, work job) figures {
	admin := patientAdmin(work)
	defer admin.Close()
	created, err := admin.CreateTopics(ctx, work.Partitions, 1, nil, topicsOf(work)...)
	check(err)
	check(created.Error())
	return nil
}

// writeEach sends `Records` batches of one record to every partition of every topic, a round at a time.
func writeEach(ctx context.Context, work job) figures {
	client := connect(work, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	defer client.Close()
	value, topics := jsonValues(work), topicsOf(work)
	for round := range work.Records {
		for _, topic := range topics {
			for partition := range work.Partitions {
				client.Produce(ctx, &kgo.Record{Topic: topic, Partition: partition, Value: value(round)}, mustSucceed)
			}
		}
		check(client.Flush(ctx))
	}
	return nil
}

// awaitEach is started before the server. It goes on from the first acknowledged record until every partition has given one.
func awaitEach(ctx context.Context, work job) figures {
	first := work
	first.Topic = topicsOf(work)[0]
	result := awaitFirstAcknowledgement(ctx, first)
	client := connect(work, kgo.ConsumeTopics(topicsOf(work)...))
	defer client.Close()
	readEach(ctx, client, work.Topics*int(work.Partitions))
	result["readAtMs"] = float64(time.Now().UnixMilli())
	return result
}

func readEach(ctx context.Context, client *kgo.Client, partitions int) {
	for partitions > 0 {
		fetches := client.PollFetches(ctx)
		check(fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) {
			if record.Offset == 0 {
				partitions--
			}
		})
	}
}
