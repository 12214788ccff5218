package main

import (
	"context"
	"log"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const retryEvery = 5 * time.Millisecond

// awaitFirstAcknowledgement is started before the server. It reports, as Unix times, when the server first answered
// Metadata and first acknowledged a record.
func awaitFirstAcknowledgement(ctx context.Context, work job) figures {
	log.Print("waiting for the server")
	for {
		if socket, err := net.Dial("tcp", work.Bootstrap); err == nil {
			check(socket.Close())
			break
		}
		check(ctx.Err())
		time.Sleep(retryEvery)
	}
	client := connect(work, kgo.RetryBackoffFn(func(int) time.Duration { return retryEvery }), kgo.RequestRetries(100_000))
	defer client.Close()
	_, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, client)
	check(err)
	answeredAt := time.Now()
	check(client.ProduceSync(ctx, kgo.StringRecord("first")).FirstErr())
	return figures{"answeredAtMs": float64(answeredAt.UnixMilli()), "acknowledgedAtMs": float64(time.Now().UnixMilli())}
}
