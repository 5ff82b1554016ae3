package dev.weft.device.verbs;

import dev.weft.api.v1.Pd;
import dev.weft.device.memory.DomainMemory;
import dev.weft.device.memory.Region;
import dev.weft.device.slots.Slots;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;

/** The regions and QPs that may be used together. */
public final class ProtectionDomain {
  final String id;
  final String name;
  final DomainMemory memory;
  final Set<Region> regions = new HashSet<>();
  final Set<QueuePair> qps = new HashSet<>();
  final Set<SharedReceiveQueue> srqs = new HashSet<>();

  /** The ids of its address handles. */
  final Set<String> ahs = new HashSet<>();

  ProtectionDomain(String id, String name, Slots<Region> keys, Ledger ledger) {
    this.id = id;
    this.name = name;
    memory = new DomainMemory(keys, id, ledger::touch);
  }

  public String name() {
    return name;
  }

  public Set<QueuePair> qps() {
    return Collections.unmodifiableSet(qps);
  }

  public Set<Region> regions() {
    return Collections.unmodifiableSet(regions);
  }

  public Pd view() {
    return Pd.newBuilder().setName(name).build();
  }
}
