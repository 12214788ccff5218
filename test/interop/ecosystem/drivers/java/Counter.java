import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.apache.kafka.streams.state.KeyValueStore;

public class Counter implements StateRestoreListener {
  public static void main(String[] args) {
    var compactSoon = Map.of("segment.ms", "1000", "min.cleanable.dirty.ratio", "0.01");
    var builder = new StreamsBuilder();
    builder.<String, String>stream(args[2])
        .groupBy((key, value) -> key.substring(key.length() - 1))
        .count(Materialized.<String, Long, KeyValueStore<Bytes, byte[]>>as("counts")
            .withLoggingEnabled(compactSoon)
            .withCachingDisabled())
        .toStream()
        .mapValues(count -> count.toString())
        .to(args[3]);

    var streams = new KafkaStreams(builder.build(), new StreamsConfig(Map.of(
        "bootstrap.servers", args[0],
        "application.id", args[1],
        "state.dir", args[4],
        "processing.guarantee", "exactly_once_v2",
        "default.key.serde", Serdes.StringSerde.class,
        "default.value.serde", Serdes.StringSerde.class,
        "repartition.purge.interval.ms", 1000,
        "session.timeout.ms", 6000,
        "heartbeat.interval.ms", 500)));
    streams.setGlobalStateRestoreListener(new Counter());
    streams.setStateListener((state, previous) -> {
      if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
    });
    streams.start();
  }

  @Override
  public void onRestoreStart(TopicPartition partition, String store, long from, long to) {}

  @Override
  public void onBatchRestored(TopicPartition partition, String store, long to, long records) {}

  @Override
  public void onRestoreEnd(TopicPartition partition, String store, long records) {
    System.out.println("{\"restored\": " + records + "}");
  }
}
