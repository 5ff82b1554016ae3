package dev.weft.device.amso1100;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Amso1100;
import dev.weft.api.v1.Amso1100.Request;
import dev.weft.api.v1.Amso1100AddressRequest;
import dev.weft.api.v1.Amso1100Options;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.ListAmso1100QueuesRequest;
import dev.weft.api.v1.ListAmso1100QueuesResponse;
import dev.weft.api.v1.ProbeAmso1100Request;
import dev.weft.device.iwarp.LinkTap;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.ModelState;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Times;
import dev.weft.wire.ethernet.Mac;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The `c2` driver of one card: it probes, starts the firmware, and holds all the parts. */
public final class Driver {
  private static final Duration USUAL_TIMEOUT = Duration.ofSeconds(60);

  final Requests requests;
  final Resources resources;
  final Queues queues;
  final Events events;
  final Ethernet ethernet;
  private final String name;
  private final Verbs verbs;
  private final Registers registers;
  private final Firmware firmware;
  private final Mailbox mailbox;
  private final Addresses addresses;
  private final BooleanSupplier listening;
  private @Nullable ApiException probeFailure;
  private boolean faulty;
  private boolean closed;

  Driver(
      AdapterParts parts,
      Firmware.Llp llp,
      BooleanSupplier listening,
      Supplier<@Nullable LinkTap> tap) {
    this.listening = listening;
    name = parts.entry().getName();
    verbs = parts.verbs();
    Amso1100Options options = parts.entry().getOptions().getAmso1100();
    int address = parts.entry().getIpAddress();
    registers = new Registers(options, Ethernet.hostMac(address), Mac.ofIp(address));
    firmware = new Firmware(verbs.limits(), address, llp);
    mailbox = new Mailbox(registers, parts.loop(), firmware::answer);
    Duration timeout =
        options.hasRequestTimeout() ? Times.duration(options.getRequestTimeout()) : USUAL_TIMEOUT;
    requests = new Requests(mailbox, parts.loop(), timeout);
    resources = new Resources(verbs, firmware.handles, requests);
    queues = new Queues(mailbox);
    events = new Events(verbs, mailbox, resources);
    ethernet = new Ethernet(parts, registers, tap);
    ModelState state = verbs.modelState();
    addresses = new Addresses(state, requests);
    if (!Card.isIn(state)) {
      Card.SOUND.saveTo(state);
      addresses.assign(address);
    }
    load(Card.in(state));
  }

  public Amso1100 view() {
    var view =
        Amso1100.newBuilder()
            .setName(name + "/amso1100")
            .setPciId("18b8:b001")
            .setDriver("c2 1.1")
            .setClaimed(probeFailure == null)
            .setProbeErrno(probeFailure == null ? "" : probeFailure.metadata("errno"))
            .setWindow(
                ByteString.copyFrom(Arrays.copyOf(registers.window, Registers.REGISTER_BYTES)))
            .addAllPds(resources.describePds())
            .setRdmaMacAddress(Mac.format(registers.mac(Registers.RDMA_MAC)))
            .addAllAddresses(addresses.view())
            .setEthernet(ethernet.view());
    mailbox.describeTo(view);
    requests.describeTo(view);
    return view.build();
  }

  public ListAmso1100QueuesResponse listQueues(ListAmso1100QueuesRequest request) {
    return queues.list(request);
  }

  public byte[] read(int bar, int offset, int length) {
    return registers.read(bar, offset, length);
  }

  /** Unloads, and probes another card. Returns why that is not claimed, if it is not. */
  public @Nullable ApiException probe(ProbeAmso1100Request request) {
    if (faulty || !resources.isEmpty() || listening.getAsBoolean()) {
      throw Errors.busy(
          "ADAPTER_IN_USE",
          name + " has QPs, CQs, regions, listeners or firmware faults. Delete them first.");
    }
    if (probeFailure == null) {
      ethernet.stop(unclaimed());
      addresses.sendAll(Firmware.DEL_ADDR);
      requests.run(new Errand().then(Request.RNIC_CLOSE));
      requests.post(Request.TERM, Message.words());
    }
    Card card = Card.of(request);
    card.saveTo(verbs.modelState());
    load(card);
    return probeFailure;
  }

  public <T> CompletableFuture<T> changeAddress(
      Amso1100AddressRequest request, boolean add, Supplier<T> commit) {
    return addresses.change(
        add ? Firmware.ADD_ADDR : Firmware.DEL_ADDR,
        request.getAddress(),
        request.hasPrefixLength() ? request.getPrefixLength() : Addresses.USUAL_PREFIX,
        commit);
  }

  /** Refuses while the adapter is unclaimed. */
  public Ethernet claimedEthernet() {
    if (probeFailure != null) {
      throw unclaimed();
    }
    return ethernet;
  }

  /** Makes a verbs call's requests, and then lets it take effect. */
  <T> CompletableFuture<T> carry(Object request, Supplier<T> call) {
    return new Plan(request, verbs, resources, mailbox.requests.messageBytes).run(requests, call);
  }

  void onFaults(List<Fault> faults) {
    boolean paused = faults.stream().anyMatch(Fault::hasFirmwarePause);
    List<Fault.FirmwareStatus> statuses =
        faults.stream().filter(Fault::hasFirmwareStatus).map(Fault::getFirmwareStatus).toList();
    faulty = paused || !statuses.isEmpty();
    firmware.force(statuses);
    mailbox.setPaused(paused);
    ethernet.setPaused(paused);
  }

  boolean isClaimed() {
    return probeFailure == null;
  }

  boolean isClosed() {
    return closed;
  }

  void close(ApiException why) {
    closed = true;
    mailbox.setPaused(true);
    requests.refuse(why);
    ethernet.stop(why);
  }

  private void load(Card card) {
    probeFailure = registers.probe(card);
    requests.refuse(probeFailure == null ? null : unclaimed());
    if (probeFailure == null) {
      requests.post(Request.INIT, Message.words());
      requests.run(new Errand().then(Request.RNIC_OPEN).then(Request.RNIC_QUERY));
      addresses.sendAll(Firmware.ADD_ADDR);
    }
  }

  private ApiException unclaimed() {
    return ApiException.failedPrecondition(
            "ADAPTER_UNCLAIMED",
            "No driver has claimed %s. Probe it with POST /v1/%s/amso1100:probe."
                .formatted(name, name))
        .withErrno("ENODEV");
  }
}
