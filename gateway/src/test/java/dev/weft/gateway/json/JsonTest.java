package dev.weft.gateway.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.api.Distribution;
import com.google.api.QuotaLimit;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import com.google.type.Color;
import dev.weft.api.v1.Fabric;
import org.junit.jupiter.api.Test;

/** Shapes of message that the walk over Weft's own requests does not meet. */
class JsonTest {
  @Test
  void mapsRealsAndTimesAgreeWithProtobufsOwnJson() throws Exception {
    for (Message message :
        new Message[] {
          QuotaLimit.newBuilder().putValues("a\"", Long.MIN_VALUE).putValues("", 0).build(),
          Color.newBuilder().setRed(0.1f).build(),
          Distribution.newBuilder().setMean(-1e-300).addBucketCounts(-1).build(),
          read("{'createTime': '2030-01-02T15:04:05.5+01:00'}", Fabric.newBuilder()),
        }) {
      assertThat(read(JsonFormat.printer().print(message), message.newBuilderForType()))
          .isEqualTo(message);
      Message.Builder judged = message.newBuilderForType();
      JsonFormat.parser().merge(new String(JsonWriter.write(message), UTF_8), judged);
      assertThat(judged.build()).isEqualTo(message);
    }
  }

  @Test
  void whatWouldBeMisreadIsRefused() {
    assertThatThrownBy(() -> read("{'values': {'a': 1, 'a': 2}}", QuotaLimit.newBuilder()))
        .hasMessageStartingWith("values[\"a\"]: is given twice");
    assertThatThrownBy(() -> read("{'red': 1e39}", Color.newBuilder()))
        .hasMessageStartingWith("red: must be a finite number");
    assertThatThrownBy(() -> read("{'createTime': '2030-02-31T00:00:00Z'}", Fabric.newBuilder()))
        .hasMessageStartingWith("createTime: must be an RFC 3339 time");
    assertThatThrownBy(() -> read("{'nestedType': [".repeat(100_000), DescriptorProto.newBuilder()))
        .hasMessage(
            "The body nests more than 64 levels deep, or has a name or a number that is far too long.");
  }

  @Test
  void anEnumValueFromANewerServiceIsWrittenAsItsNumber() {
    assertThat(JsonWriter.write(Fabric.newBuilder().setLinkLayerValue(99).build()))
        .asString(UTF_8)
        .contains("\"linkLayer\": 99,");
  }

  private static Message read(String json, Message.Builder into) {
    JsonReader.read(json.replace('\'', '"').getBytes(UTF_8), into);
    return into.build();
  }
}
