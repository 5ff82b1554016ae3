package dev.weft.it.sim;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Mpa;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.Reason;
import dev.weft.device.worker.AdapterModel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The users of the connection manager on one port: one connects, and the other answers. */
final class Caller {

  private static final Ending REJECTED = Reason.REJECTED.because("Its user rejected it.");

  private final Scenario scenario;
  private final Clock clock;
  private final Manager manager;
  private final Pair pair;
  private final int port;
  private final ByteString requestData;
  private final ByteString acceptData;
  private final Set<String> answered = new HashSet<>();
  private final Set<String> cameUp = new HashSet<>();
  private boolean accepted;

  Caller(Scenario scenario, Clock clock, Manager manager, Pair pair, int port) {
    this.scenario = scenario;
    this.clock = clock;
    this.manager = manager;
    this.pair = pair;
    this.port = port;
    requestData = ByteString.copyFrom(scenario.bytes(scenario.oneOf(0, 5, 56)));
    acceptData = ByteString.copyFrom(scenario.bytes(scenario.oneOf(0, 5, 100)));
    pair.terms.mayFail |= !scenario.connectsSurely();
    manager.watch(this::onChange);
    if (scenario.oneIn(30)) {
      pair.terms.mayFail = true; // Nobody listens.
    } else {
      var _ =
          manager
              .call()
              .listen(
                  pair.passive.host.entry,
                  CreateListenerRequest.newBuilder()
                      .setId("pair-" + port)
                      .setPort(port)
                      .setMpa(mpa())
                      .build());
    }
  }

  static int listenerPort(ConnectionRecord record) {
    return record.fields().getSide() == Connection.Side.ACTIVE
        ? record.fields().getPeerPort()
        : record.fields().getLocalPort();
  }

  void connect() {
    var request =
        CreateConnectionRequest.newBuilder()
            .setPort(port)
            .setQp(pair.active.qp.name())
            .setPrivateData(requestData)
            .setIb(ib())
            .setMpa(mpa());
    if (scenario.oneIn(20)) {
      pair.terms.mayFail = true;
      request.getTimeoutBuilder().setNanos(scenario.random.nextInt(1, 5_000_000));
    }
    manager
        .connect(pair.active.host, pair.passive.host, request)
        .ifPresent(record -> perhapsEnd(record, 12));
  }

  private void onChange(ConnectionRecord record) {
    boolean active = record.fields().getSide() == Connection.Side.ACTIVE;
    if (port != listenerPort(record)) {
      return;
    }
    if (record.state() == Connection.State.REQUESTED && answered.add(record.name())) {
      ConnectionChecker.checkPeerData(record, requestData);
      clock.within(scenario.oneOf(0L, Clock.MILLI, 3 * Clock.SECOND), () -> answer(record));
      perhapsEnd(record, 20);
    } else if (record.state() == Connection.State.ESTABLISHED && cameUp.add(record.name())) {
      ConnectionChecker.checkPeerData(record, active ? acceptData : requestData);
      clock.after(0, () -> pair.start(active ? pair.active : pair.passive));
      perhapsEnd(record, 12);
      (active ? pair.active : pair.passive).hangUp = () -> end(record);
    }
  }

  private void answer(ConnectionRecord record) {
    manager.call();
    Endpoint endpoint = record.endpoint();
    if (endpoint == null || !endpoint.awaitsUser()) {
      return;
    }
    // A REQ that is repeated after a lost REJ is a second request.
    if (accepted || scenario.oneIn(20)) {
      pair.terms.mayFail |= !accepted;
      endpoint.reject(REJECTED, scenario.bytes(3));
    } else {
      accepted = true;
      endpoint.choose(ib());
      endpoint.accept(
          pair.passive.qp.name(),
          acceptData.toByteArray(),
          error -> {
            throw error;
          });
    }
  }

  private void perhapsEnd(ConnectionRecord record, int odds) {
    if (scenario.oneIn(odds)) {
      clock.within(scenario.oneOf(Clock.MILLI, scenario.spanNanos), () -> end(record));
    }
  }

  private void end(ConnectionRecord record) {
    pair.terms.mayFail = true;
    manager.end(record, !scenario.oneIn(3));
  }

  private IbParameters ib() {
    var ib = IbParameters.newBuilder();
    if (!scenario.isIwarp() && !scenario.oneIn(3)) {
      ib.setResponderResources(pair.depth())
          .setInitiatorDepth(pair.depth())
          .setRetryCount(pair.retries())
          .setRnrRetryCount(pair.rnrRetries())
          .setAckTimeout(pair.ackTimeout())
          .setMinRnrTimer(pair.rnrTimer());
      if (scenario.weather == Scenario.Weather.HARSH) {
        ib.setCmTimeout(scenario.oneOf(8, 10, 14)).setCmRetries(scenario.oneOf(0, 2, 15));
      }
    }
    return ib.build();
  }

  /** The generic model takes every choice that MPA has. */
  private Mpa mpa() {
    if (!scenario.is(AdapterModel.IWARP)) {
      return Mpa.getDefaultInstance();
    }
    var mpa = Mpa.newBuilder().setCrc(scenario.oneIn(2)).setMarkers(scenario.oneIn(2));
    if (scenario.oneIn(4)) {
      return mpa.setRevision(1).build();
    }
    List<Mpa.Rtr> kinds = new ArrayList<>(List.of(Mpa.Rtr.WRITE, Mpa.Rtr.READ, Mpa.Rtr.SEND));
    Collections.shuffle(kinds, scenario.random);
    return (scenario.oneIn(4) ? mpa.setPeerToPeer(false) : mpa.addAllRtr(kinds)).build();
  }
}
