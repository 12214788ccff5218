// The drivers for franz-go.
package main

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	commands := map[string]func(context.Context, string, string, string){"transactor": transactor, "read": read}
	commands[os.Args[1]](context.Background(), os.Args[2], os.Args[3], os.Args[4])
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func connect(bootstrap string, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(bootstrap),
		kgo.MetadataMinAge(100*time.Millisecond),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)),
	)...)
	check(err)
	return client
}
