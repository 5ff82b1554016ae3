package dev.weft.gateway.ufm;

import com.google.api.HttpBody;
import com.google.common.base.Ascii;
import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.collect.Streams;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.ExtensionRegistryLite;
import dev.weft.api.internal.v1.ReadUfmSystemsRequest;
import dev.weft.api.internal.v1.UfmSystem;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists of ports, systems and links. Each is written while the fabric service still sends it. */
final class Inventory {
  private Inventory() {}

  static Object ports(Call call) {
    boolean activeOnly = call.flag("active");
    boolean emptyToo = call.flag("show_disabled");
    Predicate<UfmSystem.Port> shown =
        port ->
            activeOnly
                ? port.getState() == Port.State.ACTIVE
                : emptyToo || port.hasFar() || port.getNear().getAdapter() > 0;
    return call.list(eachPort(read(call, filtered(call, "sys_type")), shown, Shapes::port));
  }

  /** UFM answers with a list of one. */
  static Object port(Call call) {
    var request = ReadUfmSystemsRequest.newBuilder().setPort(call.path().getLast());
    return eachPort(read(call, request), _ -> true, Shapes::port);
  }

  static Object systems(Call call) {
    return call.list(read(call, filtered(call, "type")).map(Shapes::system));
  }

  static Object system(Call call) {
    var request = ReadUfmSystemsRequest.newBuilder().setSystem(call.path().getLast());
    return read(call, request).map(Shapes::system);
  }

  /** The links that are up, each from the end that comes first. */
  static Object links(Call call) {
    boolean cables = call.flag("cable_info");
    Set<String> farEnds = new HashSet<>();
    Predicate<UfmSystem.Port> first =
        port ->
            port.getLanes() > 0
                && !farEnds.remove(Shapes.name(port.getNear()))
                && farEnds.add(Shapes.name(port.getFar()));
    var request = ReadUfmSystemsRequest.newBuilder().setSystem(call.parameter("system"));
    return call.list(eachPort(read(call, request), first, (_, port) -> Shapes.link(port, cables)));
  }

  static Object unhealthyPorts(Call call) {
    return call.list(
        eachPort(
            read(call, ReadUfmSystemsRequest.newBuilder()),
            port -> port.getIsolatedMillis() != 0,
            (_, port) -> Shapes.unhealthy(port)));
  }

  private static Stream<Object> eachPort(
      Stream<UfmSystem> systems,
      Predicate<UfmSystem.Port> shown,
      BiFunction<UfmSystem, UfmSystem.Port, Object> shape) {
    return systems.flatMap(
        system -> system.getPortsList().stream().filter(shown).map(p -> shape.apply(system, p)));
  }

  private static ReadUfmSystemsRequest.Builder filtered(Call call, String typeParameter) {
    Node.Type type =
        switch (Ascii.toLowerCase(call.parameter(typeParameter))) {
          case "" -> Node.Type.TYPE_UNSPECIFIED;
          case "computer", "host" -> Node.Type.CA;
          case "switch" -> Node.Type.SWITCH;
          case "router" -> Node.Type.ROUTER;
          default -> throw Call.invalid(typeParameter + " must be Computer, Switch or Router.");
        };
    return ReadUfmSystemsRequest.newBuilder().setType(type).setSystem(call.parameter("system"));
  }

  private static Stream<UfmSystem> read(Call call, ReadUfmSystemsRequest.Builder request) {
    request.setDoor(call.door()).setCounters(call.flag("monitoring_counters_info"));
    Iterator<HttpBody> chunks = call.fabric().readSystems(request.build());
    Iterator<InputStream> parts = Iterators.transform(chunks, chunk -> chunk.getData().newInput());
    var in = CodedInputStream.newInstance(new SequenceInputStream(Iterators.asEnumeration(parts)));
    return Streams.stream(
        new AbstractIterator<UfmSystem>() {
          @Override
          protected @Nullable UfmSystem computeNext() {
            try {
              return in.isAtEnd()
                  ? endOfData()
                  : in.readMessage(UfmSystem.parser(), ExtensionRegistryLite.getEmptyRegistry());
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          }
        });
  }
}
