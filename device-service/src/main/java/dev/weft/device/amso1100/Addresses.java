package dev.weft.device.amso1100;

import com.google.common.net.InetAddresses;
import dev.weft.api.v1.Amso1100.Request;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.ModelState;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** The RDMA interface's addresses, each of which the firmware is told of by RNIC_SETCONFIG. */
final class Addresses {
  static final int USUAL_PREFIX = 24;
  private static final int FABRIC_PREFIX = 15;
  private static final String KIND = "address"; // Each has the length of its prefix.
  private static final int MOST = 256;

  private final ModelState state;
  private final Requests requests;

  Addresses(ModelState state, Requests requests) {
    this.state = state;
    this.requests = requests;
  }

  /** Gives an interface that has never been up its first address. */
  void assign(int address) {
    state.put(KIND, InetAddresses.fromInteger(address).getHostAddress(), FABRIC_PREFIX);
  }

  /** Brings the interface up with ADD_ADDR, or down with DEL_ADDR. */
  void sendAll(int option) {
    for (String address : state.ids(KIND)) {
      requests.run(
          new Errand()
              .then(Request.RNIC_SETCONFIG, body(option, address, state.number(KIND, address, 0))));
    }
  }

  <T> CompletableFuture<T> change(int option, String address, int prefix, Supplier<T> commit) {
    boolean adds = option == Firmware.ADD_ADDR;
    if (adds && state.ids(KIND).size() >= MOST) {
      throw Errors.full(
          "TOO_MANY_ADDRESSES", "The interface has its limit of 256 addresses. Delete one first.");
    }
    int[] opposite = body(adds ? Firmware.DEL_ADDR : Firmware.ADD_ADDR, address, prefix);
    var onlyFirmwareKnows = new AtomicBoolean();
    var errand =
        new Errand(
            () -> {
              if (onlyFirmwareKnows.getAndSet(false) && adds != state.ids(KIND).contains(address)) {
                requests.run(new Errand().then(Request.RNIC_SETCONFIG, opposite));
              }
            });
    errand.then(
        Request.RNIC_SETCONFIG,
        () -> Message.words(body(option, address, prefix)),
        _ -> onlyFirmwareKnows.set(true));
    return requests.run(
        errand,
        () -> {
          if (adds) {
            state.put(KIND, address, prefix);
          } else {
            state.remove(KIND, address);
          }
          return commit.get();
        });
  }

  List<String> view() {
    return state.ids(KIND).stream().map(id -> id + "/" + state.number(KIND, id, 0)).toList();
  }

  private static int[] body(int option, String address, int prefix) {
    int netmask = (int) (-1L << (Integer.SIZE - prefix));
    return new int[] {
      option, InetAddresses.coerceToInteger(InetAddresses.forString(address)), netmask, 0
    };
  }
}
