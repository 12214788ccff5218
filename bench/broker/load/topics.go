package main

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// patientAdmin allows for thousands of partitions.
func patientAdmin(work job) *kadm.Client {
	admin := kadm.NewClient(connect(work, kgo.RequestTimeoutOverhead(2*time.Minute)))
	admin.SetTimeoutMillis(120_000)
	return admin
}

// createTopic returns once every partition answers, so that no measurement includes opening one.
func createTopic(ctx context.Context, work job) figures {
	admin := patientAdmin(work)
	defer admin.Close()
	_, err := admin.CreateTopic(ctx, work.Partitions, 1, work.Configs, work.Topic)
	check(err)
	for {
		ends, err := admin.ListEndOffsets(ctx, work.Topic)
		if err == nil && ends.Error() == nil && len(ends[work.Topic]) == int(work.Partitions) {
			return nil
		}
		check(ctx.Err())
		time.Sleep(20 * time.Millisecond)
	}
}

func deleteTopic(ctx context.Context, work job) figures {
	admin := patientAdmin(work)
	defer admin.Close()
	_, err := admin.DeleteTopic(ctx, work.Topic)
	check(err)
	return nil
}
