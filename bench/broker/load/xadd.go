package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"net"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const batchHeaderBytes = 61

// fullBatch gives as many values as one of the job's batches holds, and bytes laid out as in that batch.
func fullBatch(work job) (values [][]byte, batch []byte) {
	value := jsonValues(work)
	batch = make([]byte, batchHeaderBytes)
	for index := 0; ; index++ {
		record := kmsg.Record{Length: int32(work.RecordBytes), OffsetDelta: int32(index), Value: value(index)}
		longer := record.AppendTo(batch)
		if len(longer) > int(work.BatchBytes) {
			return values, batch
		}
		values, batch = append(values, record.Value), longer
	}
}

func xaddBatches(_ context.Context, work job) figures {
	values, batch := fullBatch(work)
	return xadd(work, [][]byte{batch}, len(values))
}

func xaddRecords(_ context.Context, work job) figures {
	values, _ := fullBatch(work)
	return xadd(work, values, len(values))
}

// xadd has a stream and a connection for each partition, and adds `entries`, which hold `records`, again and again.
// Its commands are encoded once, and it never waits for a reply, so that Redis alone sets the pace.
func xadd(work job, entries [][]byte, records int) figures {
	var total atomic.Int64
	return transfer(work, &total, func() {
		isUp := timeUp(work)
		var streams sync.WaitGroup
		for partition := range work.Partitions {
			key := fmt.Sprint(work.Topic, "-", partition)
			var commands []byte
			for _, entry := range entries {
				commands = fmt.Appendf(commands, "*5\r\n$4\r\nXADD\r\n$%d\r\n%s\r\n$1\r\n*\r\n$1\r\nv\r\n$%d\r\n%s\r\n",
					len(key), key, len(entry), entry)
			}
			socket, err := net.Dial("tcp", work.Bootstrap)
			check(err)
			streams.Go(func() { readIds(socket) })
			streams.Go(func() {
				for !isUp.Load() && total.Load() < int64(work.Records) {
					total.Add(int64(records))
					_, err := socket.Write(commands)
					check(err)
				}
				_, err := socket.Write([]byte("PING\r\n"))
				check(err)
			})
		}
		streams.Wait()
	})
}

// readIds takes replies up to that of the closing PING, and fails at a refusal.
func readIds(socket net.Conn) {
	for replies := bufio.NewReaderSize(socket, 64<<10); ; {
		line, err := replies.ReadSlice('\n')
		check(err)
		switch line[0] {
		case '-':
			log.Fatalf("Redis refused an XADD: %s", line)
		case '+':
			return
		}
	}
}
