// The benchmark's client: `load COMMAND JOB`, where JOB is JSON. It prints what it measured as JSON.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The Java producer's buffer.memory.
const maxBufferedBytes = 32 << 20

type job struct {
	Bootstrap   string
	Login       *login
	Topic       string
	Partitions  int32
	Records     int
	RecordBytes int
	BatchBytes  int32
	Codec       string
	PerSecond   int

	Configs    map[string]*string
	From       map[int32]int64
	MaxMs      int
	ServerPids []int

	TransactionMs      int
	TransactionRecords int
	Seconds            int

	Topics      int
	Connections int
}

type figures map[string]float64

var commands = map[string]func(context.Context, job) figures{
	"create":  createTopic,
	"delete":  deleteTopic,
	"produce": produce,
	"consume": consume,
	"tail":    tail,
	"ends":    endOffsets,
	"latency": latency,
	"await":   awaitFirstAcknowledgement,

	"large-transactions": largeTransactions,
	"small-transactions": smallTransactions,

	"xadd-batches": xaddBatches,
	"xadd-records": xaddRecords,
	"stream":       stream,
	"echo":         echo,

	"events":        produceEvents,
	"steady-events": steadyEvents,

	"create-each": createTopics,
	"write-each":  writeEach,
	"await-each":  awaitEach,
	"crowd":       crowd,
	"slow":        slowConsumers,
	"gaps":        gaps,
}

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

func main() {
	// The client shares its cores with the server, so it spends memory to save processor time.
	debug.SetGCPercent(400)
	var work job
	check(json.Unmarshal([]byte(os.Args[2]), &work))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	check(json.NewEncoder(os.Stdout).Encode(commands[os.Args[1]](ctx, work)))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// connect gives a client that is idempotent and waits for acks=all, as franz-go does by default.
func connect(work job, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(strings.Split(work.Bootstrap, ",")...),
		kgo.DefaultProduceTopic(work.Topic),
		kgo.ProducerBatchMaxBytes(work.BatchBytes),
		kgo.ProducerBatchCompression(codecs[work.Codec]),
		kgo.ProducerLinger(0),
		kgo.MaxBufferedBytes(maxBufferedBytes),
		kgo.MaxBufferedRecords(1 << 20),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.DisableClientMetrics(),
	}, append(options, work.Login.options()...)...)...)
	check(err)
	return client
}
