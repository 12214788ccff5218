import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

public class Member implements ConsumerRebalanceListener {
  static volatile boolean isStopping;

  public static void main(String[] args) {
    var settings = new HashMap<String, Object>();
    settings.put("bootstrap.servers", args[0]);
    settings.put("group.id", args[1]);
    for (var setting : args[2].split(",")) settings.put(setting.split("=")[0], setting.split("=")[1]);

    var closed = new CompletableFuture<Void>();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
      isStopping = true;
      closed.join();
    }));
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      if (args[3].startsWith("^")) consumer.subscribe(new SubscriptionPattern(args[3]), new Member());
      else consumer.subscribe(List.of(args[3]), new Member());
      while (!isStopping) {
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          var details = ", \"offset\": " + record.offset() + ", \"key\": \"" + record.key() + "\"";
          report("record", new TopicPartition(record.topic(), record.partition()), details);
        }
      }
    } finally {
      closed.complete(null);
    }
  }

  static void report(String kind, TopicPartition place, String details) {
    var atMicros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    System.out.println("{\"kind\": \"%s\", \"topic\": \"%s\", \"partition\": %d, \"atMicros\": %d%s}"
        .formatted(kind, place.topic(), place.partition(), atMicros, details));
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    partitions.forEach(each -> report("assigned", each, ""));
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    // Letting go slowly gives a broker that does not wait the time to hand the partitions on too soon.
    try {
      Thread.sleep(700);
    } catch (InterruptedException interruption) {
      throw new IllegalStateException(interruption);
    }
    partitions.forEach(each -> report("revoked", each, ""));
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> partitions) {
    partitions.forEach(each -> report("lost", each, ""));
  }
}
