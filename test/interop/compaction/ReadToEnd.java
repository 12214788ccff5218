import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** BOOTSTRAP TOPIC...: prints each topic's committed records, until the consumer's position is the end offset. */
public class ReadToEnd {
  public static void main(String[] args) {
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "isolation.level", "read_committed");
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      for (var topic : List.of(args).subList(1, args.length)) {
        var partition = new TopicPartition(topic, 0);
        consumer.assign(List.of(partition));
        consumer.seek(partition, 0);
        long end = consumer.endOffsets(List.of(partition)).get(partition);
        while (consumer.position(partition) < end) {
          for (var record : consumer.poll(Duration.ofMillis(100))) {
            System.out.println(record.offset() + " " + record.key() + " " + record.value());
          }
        }
        System.out.println("end " + consumer.position(partition));
      }
    }
  }
}
