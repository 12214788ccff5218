import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.StringSerializer;

public class Transactor {
  public static void main(String[] args) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "transactional.id", args[2]);
    var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    producer.initTransactions();
    System.out.println("ok");
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        obey(producer, args[1], line.split(" "));
        System.out.println("ok");
      } catch (KafkaException | ExecutionException failure) {
        System.out.println("failed: " + failure + ", " + failure.getCause());
      }
    }
  }

  static void obey(KafkaProducer<String, String> producer, String topic, String[] words) throws Exception {
    switch (words[0]) {
      case "begin" -> producer.beginTransaction();
      case "commit" -> producer.commitTransaction();
      case "abort" -> producer.abortTransaction();
      case "send" -> {
        var records = IntStream.range(0, 4).mapToObj(each -> new ProducerRecord<>(topic, each, "key", words[1]));
        for (var sent : records.map(producer::send).toList()) sent.get();
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
  }
}
