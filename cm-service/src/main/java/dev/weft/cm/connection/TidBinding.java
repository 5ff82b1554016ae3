package dev.weft.cm.connection;

import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.Owner;
import dev.weft.cm.tid.StackTable;

/** A connection's entries in its adapter's tables: an ATID while it opens, and then a TID. */
final class TidBinding {
  private static final int NONE = StackTable.NONE;

  private final Messenger messenger;
  private final Device device;
  private final ConnectionRecord record;
  private final Owner owner;
  private int atid = NONE;
  private int tid = NONE;
  private boolean openSent;

  TidBinding(Messenger messenger, Owner owner) {
    this.messenger = messenger;
    this.owner = owner;
    device = messenger.device;
    record = messenger.record;
  }

  boolean hasTid() {
    return tid != NONE;
  }

  /** Until then, an answer on its ATID is to an open that an earlier stream made. */
  boolean isOpenSent() {
    return openSent;
  }

  /** Throws unless the tables have room for a connect. */
  void checkRoom() {
    if (device.atids().inUse() + device.tids().inUse() >= device.tids().size()) {
      throw Failures.tableFull(device, "TID", device.tids());
    }
    if (device.atids().inUse() == device.atids().size()) {
      throw Failures.tableFull(device, "ATID", device.atids());
    }
  }

  /** Takes the ATID of a connect that {@link #checkRoom} has passed. */
  void takeAtid() {
    atid = device.atids().allocate(owner);
    record.fields().setAtid(atid);
  }

  /** Gives back its TID for an ATID, and says whether there was one. */
  boolean startOver() {
    releaseTid();
    openSent = false;
    atid = device.atids().allocate(owner);
    return atid != NONE;
  }

  void open(ActOpenReq.Builder request) {
    openSent = true;
    messenger.send(atid, HostMessage.newBuilder().setActOpenReq(request), "");
  }

  /** Exchanges its ATID for the TID of an ACT_ESTABLISH. */
  void onOpened(int newTid) {
    takeTid(newTid);
    freeAtid();
  }

  /** Gives back the TID of an ACT_ESTABLISH that it has no use for. */
  void decline(int newTid) {
    device.releaseTid(newTid);
    if (openSent) {
      freeAtid();
    }
  }

  void onOpenFailed(DeviceMessage reply) {
    if (reply.hasHeldTid()) {
      sendRelease(reply.getHeldTid());
    }
    if (openSent) {
      freeAtid();
    }
  }

  void takeTid(int newTid) {
    tid = newTid;
    device.tids().insert(tid, owner);
    record.fields().setTid(tid);
  }

  /** Takes up the TID in its record, which the adapter still holds. */
  void adopt() {
    takeTid(record.fields().getTid());
    messenger.adopted(tid);
  }

  /** Sends a message on its TID, or on 0 if it has none. */
  void send(HostMessage.Builder message, String detail) {
    messenger.send(Math.max(tid, 0), message, detail);
  }

  void release() {
    if (messenger.withdraw()) {
      openSent = false;
    }
    if (atid != NONE && !openSent) {
      freeAtid(); // Otherwise the open's answer frees it, lest it reach the ATID's next owner.
    }
    if (tid != NONE) {
      releaseTid();
    }
  }

  private void releaseTid() {
    sendRelease(tid);
    device.tids().remove(tid, owner.context());
    tid = NONE;
  }

  private void sendRelease(int held) {
    messenger.send(held, HostMessage.newBuilder().setTidRelease(Device.SIGNAL), "");
  }

  private void freeAtid() {
    device.atids().free(atid);
    atid = NONE;
  }
}
