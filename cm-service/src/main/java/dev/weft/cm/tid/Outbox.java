package dev.weft.cm.tid;

import dev.weft.api.internal.v1.HostBatch;
import dev.weft.api.internal.v1.HostMessage;
import java.util.ArrayList;
import java.util.List;

/** The next batch for a worker. Priority 1 goes before priority 0, and each keeps its order. */
public final class Outbox {
  private final List<HostMessage> urgent = new ArrayList<>();
  private final List<HostMessage> usual = new ArrayList<>();

  public void add(HostMessage message) {
    (message.getPriority() > 0 ? urgent : usual).add(message);
  }

  public int size() {
    return urgent.size() + usual.size();
  }

  public HostBatch take() {
    HostBatch batch = HostBatch.newBuilder().addAllMessages(urgent).addAllMessages(usual).build();
    urgent.clear();
    usual.clear();
    return batch;
  }
}
