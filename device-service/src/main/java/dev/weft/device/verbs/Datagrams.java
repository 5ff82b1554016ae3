package dev.weft.device.verbs;

import dev.weft.api.v1.CreateAhRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr;
import dev.weft.kit.limit.Footprint;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.ib.TransportPacket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** One adapter's address handles, and its UD QPs' attachments to multicast groups. */
public final class Datagrams {
  private final Verbs verbs;
  private final Catalog<AddressHandle> ahs;
  private final Map<Gid, List<QueuePair>> qpsByGroup = new HashMap<>();
  private final Map<QueuePair, Set<Gid>> groupsByQp = new HashMap<>();

  Datagrams(Verbs verbs, String adapter, int maxAh) {
    this.verbs = verbs;
    ahs = new Catalog<>(adapter, "AH", maxAh, verbs.stored, Footprint.AH);
  }

  public Catalog<AddressHandle> ahs() {
    return ahs;
  }

  /** Makes an address handle, unless {@code check} refuses its address. */
  public AddressHandle createAh(CreateAhRequest request, Consumer<AddressVector> check) {
    check.accept(AddressHandle.vectorIn(request));
    ahs.checkFree(request.getId());
    var _ = verbs.pdOrDefault(request.getPd());
    ahs.checkRoom(1);
    AddressHandle ah = add(request.toBuilder().setId(verbs.chosenOrNext(request.getId())).build());
    verbs.record(Tables.put(verbs.uid, ah));
    return ah;
  }

  public void deleteAh(AddressHandle ah) {
    ahs.remove(ah.id());
    ah.pd().ahs.remove(ah.id());
    verbs.ledger.add(Tables.AHS.delete(verbs.uid, ah.id()));
  }

  /** Attaching twice is the same as once. */
  public void attach(QueuePair qp, String mgid) {
    Gid group = groupOf(mgid);
    if (qp.type() != Qp.Type.UD) {
      throw Errors.invalid(
          "INVALID_QP_TYPE", qp.name() + " is " + qp.type() + ". Only UD QPs take multicast.");
    }
    if (groupsOf(qp).contains(group)) {
      return;
    }
    int groups = verbs.limits().getMaxMcastGrp();
    int qps = verbs.limits().getMaxMcastQpAttach();
    if (groups == 0) {
      throw Errors.invalid(
          "NO_MULTICAST",
          verbs.model().getName() + " has no multicast. Send to each peer, or use the model ib.");
    }
    if (attachedTo(group).size() >= qps
        || (attachedTo(group).isEmpty() && qpsByGroup.size() >= groups)) {
      throw Errors.full(
          "TOO_MANY_ATTACHMENTS",
          "The adapter attaches at most %d QPs to each of %d groups. Detach some first."
              .formatted(qps, groups));
    }
    link(qp, group);
    verbs.ledger.add(Tables.ATTACHMENTS.put(verbs.uid, qp.shape.id(), group.toString()));
  }

  public void detach(QueuePair qp, String mgid) {
    Gid group = groupOf(mgid);
    if (!groupsOf(qp).contains(group)) {
      throw Errors.invalid(
          "NOT_ATTACHED",
          "%s is not attached to %s. See its multicastGids.".formatted(qp.name(), group));
    }
    unlink(qp, group);
  }

  public List<QueuePair> attachedTo(Gid group) {
    return qpsByGroup.getOrDefault(group, List.of());
  }

  Set<Gid> groupsOf(QueuePair qp) {
    return groupsByQp.getOrDefault(qp, Set.of());
  }

  /** Detaches a QP that is about to be deleted, or refuses as ibv_destroy_qp does. */
  void release(QueuePair qp, boolean force) {
    if (!force && !groupsOf(qp).isEmpty()) {
      throw Errors.busy(
          "QP_IN_USE",
          qp.name() + " is attached to a multicast group. Detach it first, or pass force=true.");
    }
    List.copyOf(groupsOf(qp)).forEach(group -> unlink(qp, group));
  }

  /** Looks up where a UD QP's request goes, or refuses it. */
  AddressVector destinationOf(QueuePair qp, SendWr wr) {
    if (wr.getAh().isEmpty()) {
      throw Errors.invalid(
          "INVALID_AH",
          "A UD QP's request needs ah, remoteQpn and remoteQkey. POST to ahs for one.");
    }
    AddressHandle ah = ahs.require(wr.getAh());
    if (!ah.pd().equals(qp.pd)) {
      throw Errors.invalid(
          "INVALID_AH", "ah is in " + ah.pd().name + ". Make one in the QP's protection domain.");
    }
    QpAttributeChecks.atMost("remoteQpn", wr.getRemoteQpn(), TransportPacket.MULTICAST_QPN);
    if (ah.to().isMulticast() != (wr.getRemoteQpn() == TransportPacket.MULTICAST_QPN)) {
      throw Errors.invalid(
          "INVALID_AH", "remoteQpn must be 16777215 for a multicast group, and only for one.");
    }
    return ah.to();
  }

  AddressHandle add(CreateAhRequest request) {
    String id = request.getId();
    var ah = AddressHandle.of(request, ahs.nameOf(id), verbs.pdOrDefault(request.getPd()));
    ahs.put(id, ah);
    ah.pd().ahs.add(id);
    return ah;
  }

  void link(QueuePair qp, Gid group) {
    qpsByGroup.computeIfAbsent(group, _ -> new ArrayList<>()).add(qp);
    groupsByQp.computeIfAbsent(qp, _ -> new LinkedHashSet<>()).add(group);
  }

  private void unlink(QueuePair qp, Gid group) {
    attachedTo(group).remove(qp);
    qpsByGroup.remove(group, List.of());
    groupsOf(qp).remove(group);
    groupsByQp.remove(qp, Set.of());
    verbs.ledger.add(Tables.ATTACHMENTS.delete(verbs.uid, qp.shape.id(), group.toString()));
  }

  private static Gid groupOf(String mgid) {
    try {
      return Gid.parseMulticast(mgid);
    } catch (IllegalArgumentException e) {
      throw Errors.invalid("INVALID_GID", "mgid must be a group's GID, such as ff12::1.");
    }
  }
}
