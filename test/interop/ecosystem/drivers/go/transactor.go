package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

func transactor(ctx context.Context, bootstrap, topic, transactionalID string) {
	client := connect(bootstrap, kgo.TransactionalID(transactionalID), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	orders := map[string]func(string) error{
		"begin":  func(string) error { return client.BeginTransaction() },
		"commit": func(string) error { return client.EndTransaction(ctx, kgo.TryCommit) },
		"abort":  func(string) error { return client.EndTransaction(ctx, kgo.TryAbort) },
		"send": func(value string) error {
			var records []*kgo.Record
			for partition := range int32(4) {
				records = append(records, &kgo.Record{Topic: topic, Partition: partition, Key: []byte("key"), Value: []byte(value)})
			}
			return client.ProduceSync(ctx, records...).FirstErr()
		},
	}
	_, _, err := client.ProducerID(ctx)
	check(err)
	fmt.Println("ok")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		order, value, _ := strings.Cut(lines.Text(), " ")
		if err := orders[order](value); err != nil {
			fmt.Println("failed:", err)
		} else {
			fmt.Println("ok")
		}
	}
}
