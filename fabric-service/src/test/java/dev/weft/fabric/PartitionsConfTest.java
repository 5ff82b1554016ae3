package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.api.HttpBody;
import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.weft.api.v1.ImportPartitionsRequest;
import dev.weft.api.v1.ImportPartitionsResponse;
import dev.weft.api.v1.Partition;
import dev.weft.api.v1.PartitionServiceGrpc;
import dev.weft.testkit.SharedFiles;
import io.grpc.CallOptions;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PartitionsConfTest extends WithPartitions {
  private String sample() {
    return """
        # Two tenants; storage serves both.
        Default=0x7fff, ipoib : ALL, ALL_SWITCHES=full, SELF=full ;
        red = 0x8010, indx0, defmember=full, mtu=4, rate=3, sl=2 :
            %1$s,   # the first host
            %2$s=limi
            mgid=ff12:401b::1,sl=1
            ;
        storage=0x20 : %1$s=full, ALL_CAS ; other=32 : defmember=both : %3$s;
        spare : 0xdead=fast;
        """
        .formatted(guid(0), guid(1), Long.toUnsignedString(Long.decode(guid(2))));
  }

  @Test
  void aFileReplacesEveryPartition() {
    create("0x99", "");
    ImportPartitionsResponse answer = load(sample());

    assertThat(list())
        .extracting(partition -> partition.getPkey() + " " + partition.getDisplayName())
        .containsExactly("0x1 spare", "0x10 red", "0x20 storage", "0x7fff Default");
    assertThat(answer.getPartitionsList()).hasSize(4);
    assertThat(table(0)).isEqualTo("0:0x8010 1:0x20 2:0x7fff");
    assertThat(table(1)).isEqualTo("0:0x10 1:0x20 2:0x7fff");
    assertThat(table(2)).isEqualTo("0:0x7fff 1:0x8020");
    assertThat(table("leaf0000/ports/1")).isEqualTo("0:0xffff");
    assertThat(get("0x10").getQos())
        .isEqualTo(
            Lab.parse(Partition.Qos.class, "mtu_limit: 2048 rate_limit_gbps: 10 service_level: 2"));
    assertThat(answer.getWarningsList())
        .extracting(warning -> warning.substring(0, warning.indexOf(':')))
        .containsExactlyInAnyOrder(
            "Line 2", "Line 2", "Line 6", "Line 8", "Line 9", "Line 9", "Line 9");
  }

  @Test
  void howAnEditorSavedItChangesNothing() {
    load(sample());
    long epoch = lab.epoch();
    load("\uFEFF" + sample().replace("\n", " \r\n"));
    load(sample().replace(' ', '\t').strip());
    load(sample().replace(' ', '\u00A0'));
    assertThat(lab.epoch()).isEqualTo(epoch);
  }

  @Test
  void withNoRuleForItEveryPortIsLimitedInTheDefaultPartition() {
    assertThat(load("a=0x1 : ALL=full").getWarningsList())
        .singleElement()
        .asString()
        .contains("cut off");
    assertThat(table(0)).isEqualTo("0:0x7fff 1:0x8001");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "my partitions | is not a definition",
        "b=0x8000 : ALL; | no valid pkey",
        "b=0x12345 : ALL; | no valid pkey",
        "b=0x2, mtu=2048 : ALL; | out of range",
        "b=0x2, sl=16 : ALL; | out of range",
        "b=0x2 : node01; | is not a member",
        "b=0x2 : 0002000300000001; | is not a member",
        "b=0x2 : 0x11112222333344445; | is not a member",
        "b=0x2 : ALL=full c=0x3 : ALL; | is not a member",
        "b=0x2 : ALL=full ALL_CAS; | is not a member",
        "b=0x2, indx0 : ALL_CAS; | index 0"
      })
  void aBadLineIsNamedAndNothingChanges(String line, String cause) {
    assertThatThrownBy(() -> load("a=0x1, indx0 : ALL;\n" + line))
        .hasMessageContainingAll("Line 2: ", cause);
    assertThat(lab.epoch()).isEqualTo(1);
  }

  @Test
  void aNameThatCannotBeStoredIsRefused() {
    assertThatThrownBy(() -> load("a\0b=0x1 : ALL;")).hasMessageContainingAll("Line 1: ", "NUL");
  }

  @Test
  void aTableHasItsLimitAndAFileNeedsADefinition() {
    String full =
        IntStream.range(1, 128).mapToObj(key -> key + ": ALL;\n").collect(Collectors.joining());
    assertThat(load(full).getPartitionsCount()).isEqualTo(128);
    assertThat(refusal(Code.RESOURCE_EXHAUSTED, "PKEY_TABLE_FULL", () -> load(full + "128: ALL;")))
        .startsWith("Line 128: ");
    refusal(Code.INVALID_ARGUMENT, "INVALID_PARTITIONS", () -> load(sample().replace("\n", "")));
  }

  @Test
  @Tag("interop")
  void aPublishedFileLoads() throws IOException {
    load(Files.readString(SharedFiles.get("topologies/partitions.conf")));
    assertThat(table(0)).isEqualTo("0:0xffff 1:0x8001 2:0x8002 3:0x8003 4:0x9000");
  }

  private ImportPartitionsResponse load(String text) {
    return ClientCalls.blockingUnaryCall(
        rig.channel,
        PartitionServiceGrpc.getImportPartitionsMethod(),
        CallOptions.DEFAULT,
        ImportPartitionsRequest.newBuilder()
            .setParent(lab.name)
            .setFile(HttpBody.newBuilder().setData(ByteString.copyFromUtf8(text)))
            .build());
  }
}
