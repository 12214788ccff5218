import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

/**
 * Answers each line of stdin with a line of JSON, from the kafka-clients jar on the class path.
 *
 * <pre>
 * definition NAME          the text of the message's definition, or "null"
 * errors                   every error's name, code and whether it is retriable
 * parse NAME VERSION HEX   the header and body that Kafka reads from a frame, and the bytes that it writes for them
 * </pre>
 */
public class Oracle {
  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.println(json(answer(line.split(" "))));
    }
  }

  static Object answer(String[] words) throws Exception {
    if (words[0].equals("definition")) {
      var file = Message.class.getResourceAsStream("/common/message/" + words[1] + ".json");
      return file == null ? "null" : new String(file.readAllBytes(), StandardCharsets.UTF_8);
    }
    if (words[0].equals("errors")) {
      return Stream.of(Errors.values())
          .map(e -> Map.of("name", e.name(), "code", e.code(), "retriable", e.exception() instanceof RetriableException))
          .toList();
    }
    try {
      return parse(words[1], Short.parseShort(words[2]), ByteBuffer.wrap(HexFormat.of().parseHex(words[3])));
    } catch (RuntimeException failure) {
      return Map.of("failure", failure.toString());
    }
  }

  static Object parse(String name, short version, ByteBuffer frame) throws Exception {
    var in = new ByteBufferAccessor(frame);
    var copy = ByteBuffer.allocate(2 * frame.remaining());
    var api = Stream.of(ApiMessageType.values()).filter(type -> name.matches(type.name + "(Request|Response)")).findAny();
    var answer = new LinkedHashMap<String, Object>();
    Message body;
    if (api.isEmpty()) {
      version = frame.getShort();
      copy.putShort(version);
      body = (Message) Class.forName("org.apache.kafka.common.message." + name).getConstructor().newInstance();
    } else if (name.endsWith("Request")) {
      answer.put("header", relay(new RequestHeaderData(), api.get().requestHeaderVersion(version), in, copy));
      body = api.get().newRequest();
    } else {
      answer.put("header", relay(new ResponseHeaderData(), api.get().responseHeaderVersion(version), in, copy));
      body = api.get().newResponse();
    }
    answer.put("body", relay(body, version, in, copy));
    answer.put("hex", copy.flip());
    return answer;
  }

  /** Reads a message, and writes it again. */
  static Message relay(Message message, short version, ByteBufferAccessor in, ByteBuffer out) {
    message.read(in, version);
    var cache = new ObjectSerializationCache();
    message.size(cache, version);
    message.write(new ByteBufferAccessor(out), cache, version);
    return message;
  }

  /** Bytes become hex, and a message its fields. */
  static String json(Object value) throws Exception {
    if (value == null || value instanceof Number || value instanceof Boolean) return String.valueOf(value);
    if (value instanceof String || value instanceof Uuid) {
      var text = new StringBuilder("\"");
      for (char unit : value.toString().toCharArray()) text.append("\\u").append(HexFormat.of().toHexDigits(unit));
      return text + "\"";
    }
    if (value instanceof byte[] bytes) return '"' + HexFormat.of().formatHex(bytes) + '"';
    if (value instanceof ByteBuffer buffer) {
      var bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return json(bytes);
    }
    if (value instanceof Iterable<?> items) {
      var array = new StringJoiner(",", "[", "]");
      for (Object item : items) array.add(json(item));
      return array.toString();
    }
    if (value instanceof Map<?, ?> map) {
      var object = new StringJoiner(",", "{", "}");
      for (var entry : map.entrySet()) object.add("\"" + entry.getKey() + "\":" + json(entry.getValue()));
      return object.toString();
    }
    if (value instanceof Message) {
      var fields = new LinkedHashMap<String, Object>();
      for (Field field : value.getClass().getDeclaredFields()) {
        // The private fields are the generator's bookkeeping.
        if (Modifier.isStatic(field.getModifiers()) || Modifier.isPrivate(field.getModifiers())) continue;
        field.setAccessible(true);
        fields.put(field.getName(), field.get(value));
      }
      return json(fields);
    }
    // MemoryRecords, whose package differs between releases.
    return json(value.getClass().getMethod("buffer").invoke(value));
  }
}
