package dev.weft.cm.connection;

import dev.weft.api.internal.v1.BindQp;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.QpRpl;
import dev.weft.api.internal.v1.UnbindQp;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.Owner;
import dev.weft.kit.error.ApiException;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** A connection's hold on its QP, from BIND_QP to UNBIND_QP. */
final class QpBinding {
  private final Messenger messenger;
  private final Device device;
  private final ConnectionRecord record;
  private final Owner owner;
  private boolean held;
  private QpRpl bound = QpRpl.getDefaultInstance();

  QpBinding(Messenger messenger, Owner owner) {
    this.messenger = messenger;
    this.owner = owner;
    device = messenger.device;
    record = messenger.record;
  }

  /** The adapter has bound a QP, or has been asked to. */
  boolean isHeld() {
    return held;
  }

  /** The QP as it was when it was bound. */
  QpRpl bound() {
    return bound;
  }

  void hold() {
    held = true;
    device.ownQp(record.name(), owner);
  }

  void drop() {
    if (held) {
      held = false;
      device.disownQp(record.name());
    }
  }

  /** Binds the named QP, or a new one, and passes on its number. */
  void bind(BindQp.Builder bind, IntConsumer onBound, Consumer<ApiException> onError) {
    hold();
    long cookie =
        expect(
            reply -> {
              record.fields().setQp(reply.getQp());
              record.setOwnsQp(bind.getQp().isEmpty());
              bound = reply;
              onBound.accept(reply.getQpn());
            },
            error -> {
              drop();
              onError.accept(error);
            });
    bind.setCookie(cookie).setConnection(record.name());
    if (record.fields().hasStid()) {
      bind.setStid(record.fields().getStid());
    }
    messenger.send(0, HostMessage.newBuilder().setBindQp(bind), "");
  }

  /** A QP made for a connection that came up stays, so that its completions can be polled. */
  void unbind(Runnable onDone) {
    long cookie =
        device.expect(
            _ -> {
              messenger.received(CplCase.QP_RPL, "");
              onDone.run();
            });
    var unbind =
        UnbindQp.newBuilder()
            .setCookie(cookie)
            .setConnection(record.name())
            .setDestroy(!record.keepsQp());
    messenger.send(0, HostMessage.newBuilder().setUnbindQp(unbind), "");
  }

  /** Returns a cookie. A reply that comes once the connection is ending is only traced. */
  long expect(Consumer<QpRpl> onSuccess, Consumer<ApiException> onError) {
    return device.expect(
        reply -> {
          ApiException error = reply.hasError() ? ApiException.from(reply.getError()) : null;
          messenger.received(CplCase.QP_RPL, error == null ? "" : error.reason());
          if (record.ending != null) {
            return;
          }
          if (error == null) {
            onSuccess.accept(reply);
          } else {
            onError.accept(error);
          }
        });
  }
}
