import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;

/**
 * Turns lines of records into batches in hex with Kafka's own classes ("write CODEC"), or the reverse ("read").
 * A line is records separated by spaces. A record is "timestamp,key,value" and then a key and a value for each
 * header, with bytes in hex and "-" for null. A line that was read starts with the batch's header.
 */
public class Batches {
  static final HexFormat HEX = HexFormat.of();

  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        System.out.println(args[0].equals("read") ? read(line) : write(args[1], line));
      } catch (RuntimeException e) {
        System.out.println("refused: " + e + " " + e.getCause());
      }
    }
  }

  static String write(String codec, String line) {
    List<SimpleRecord> records = new ArrayList<>();
    for (String record : line.split(" ")) {
      String[] fields = record.split(",", -1);
      List<Header> headers = new ArrayList<>();
      for (int i = 3; i < fields.length; i += 2) {
        headers.add(new RecordHeader(new String(bytes(fields[i]), StandardCharsets.UTF_8), bytes(fields[i + 1])));
      }
      long timestamp = Long.parseLong(fields[0]);
      records.add(new SimpleRecord(timestamp, bytes(fields[1]), bytes(fields[2]), headers.toArray(Header[]::new)));
    }
    var compression = Compression.of(codec).build();
    var array = records.toArray(SimpleRecord[]::new);
    return hex(MemoryRecords.withTransactionalRecords(compression, 1L << 40, (short) 3, 9, array).buffer());
  }

  static String read(String line) {
    RecordBatch batch = MemoryRecords.readableRecords(ByteBuffer.wrap(bytes(line))).batches().iterator().next();
    batch.ensureValid();
    var text = new StringBuilder(String.format("%d,%d,%d,%s,%b,%b,%d,%d,%d,%d",
        batch.baseOffset(), batch.nextOffset(), batch.partitionLeaderEpoch(), batch.compressionType().name,
        batch.timestampType().name.equals("LogAppendTime"), batch.isTransactional(), batch.maxTimestamp(),
        batch.producerId(), batch.producerEpoch(), batch.baseSequence()));
    for (var record : batch) {
      text.append(" " + record.timestamp() + "," + hex(record.key()) + "," + hex(record.value()));
      for (Header header : record.headers()) {
        String key = header.key().replaceAll("\uFFFD+", "\uFFFD");
        text.append("," + hex(key.getBytes(StandardCharsets.UTF_8)) + "," + hex(header.value()));
      }
    }
    return text.toString();
  }

  static byte[] bytes(String hex) {
    return hex.equals("-") ? null : HEX.parseHex(hex);
  }

  static String hex(byte[] bytes) {
    return bytes == null ? "-" : HEX.formatHex(bytes);
  }

  static String hex(ByteBuffer buffer) {
    if (buffer == null) return "-";
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return hex(bytes);
  }
}
