package dev.weft.device.offload;

import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.QpRpl;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.store.Commit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One loop's way to cm-service. What its tasks say is sent in batches. */
public final class HostPort {
  private final Executor loop;
  private final List<DeviceMessage> outbox = new ArrayList<>();
  private @Nullable HostSession session;

  public HostPort(Executor loop) {
    this.loop = loop;
  }

  public @Nullable HostSession session() {
    return session;
  }

  /** Changes hosts. What the old one has not been told is dropped. */
  public void use(@Nullable HostSession next) {
    session = next;
    outbox.clear();
  }

  /** Answers a message for an adapter or a TID that is gone, if it is one that has a reply. */
  public void refuse(HostMessage message, ApiException why) {
    DeviceMessage.Builder reply = DeviceMessage.newBuilder();
    switch (message.getCplCase()) {
      case PASS_OPEN_REQ -> {
        boolean taken = why.metadata("errno").equals("EADDRINUSE");
        reply.setPassOpenRpl(taken ? Cpl.Status.CONN_EXIST : Cpl.Status.GENERAL);
        if (!why.metadata("errno").isEmpty()) {
          reply.setError(why.toStatus());
        }
      }
      case CLOSE_LISTSRV_REQ -> reply.setCloseListsrvRpl(Cpl.Status.GENERAL);
      case ACT_OPEN_REQ -> reply.setActOpenRpl(Cpl.Status.GENERAL);
      case CLOSE_CON_REQ -> reply.setCloseConRpl(Cpl.Status.GENERAL);
      case ABORT_REQ -> reply.setAbortRplRss(Cpl.Status.GENERAL);
      case BIND_QP -> reply.setQpRpl(refusal(message.getBindQp().getCookie(), why));
      case MODIFY_QP -> reply.setQpRpl(refusal(message.getModifyQp().getCookie(), why));
      case RDMA_INIT -> reply.setQpRpl(refusal(message.getRdmaInit().getCookie(), why));
      case UNBIND_QP -> {
        if (message.getUnbindQp().getCookie() != 0) {
          reply.setQpRpl(refusal(message.getUnbindQp().getCookie(), why));
        }
      }
      default -> {}
    }
    if (reply.getCplCase() != DeviceMessage.CplCase.CPL_NOT_SET) {
      send(message.getAdapterUid(), message.getTid(), reply);
    }
  }

  void send(long adapterUid, int tid, DeviceMessage.Builder message) {
    if (session == null) {
      return;
    }
    if (outbox.isEmpty()) {
      loop.execute(this::flush);
    }
    outbox.add(message.setAdapterUid(adapterUid).setTid(tid).build());
  }

  /** Sends a reply once a change is committed, unless the host that asked has gone by then. */
  void sendAfter(Commit commit, long adapterUid, DeviceMessage.Builder reply) {
    HostSession asker = session;
    commit.whenDurable(
        () ->
            loop.execute(
                () -> {
                  if (Objects.equals(session, asker)) {
                    send(adapterUid, 0, reply);
                  }
                }));
  }

  /** Runs an action on the loop, once the host has read all that it has been told. */
  public void whenRead(Runnable action) {
    flush();
    if (session == null) {
      action.run();
    } else {
      session.whenRead(() -> loop.execute(action));
    }
  }

  void flush() {
    if (session != null && !outbox.isEmpty()) {
      session.send(outbox);
      outbox.clear();
    }
  }

  private static QpRpl refusal(long cookie, ApiException why) {
    return QpRpl.newBuilder().setCookie(cookie).setError(why.toStatus()).build();
  }
}
