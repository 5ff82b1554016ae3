package dev.weft.cm.iwarp;

import static dev.weft.wire.mpa.MpaFrame.Enhanced.UNSETTLED;

import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.Mpa.Rtr;
import dev.weft.api.v1.MpaOutcome.Terms;
import dev.weft.api.v1.MpaProfile;
import dev.weft.wire.iwarp.TerminateCause;
import dev.weft.wire.mpa.MpaFrame;
import dev.weft.wire.mpa.MpaFrame.Enhanced;
import dev.weft.wire.mpa.MpaFrame.Kind;
import java.net.ProtocolException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one end offers in MPA, and what follows from its peer's frame, by RFC 5044 and 6581. */
final class Negotiation {
  /** A well-formed reply that an initiator cannot go on with. It says so in a Terminate. */
  record Impasse(TerminateCause cause, String words) {}

  /** The default ORD when the peer's IRD is unknown. Every model serves this many reads. */
  private static final int BLIND_ORD = 8;

  private final MpaProfile profile;
  private final Limits limits;
  private final Mpa chosen;
  private final Mpa own;

  /** Takes what the user chose, which {@link MpaChoices} has checked. */
  Negotiation(Model model, Mpa chosen) {
    profile = model.getMpa();
    limits = model.getLimits();
    this.chosen = chosen;
    own = MpaChoices.over(chosen, profile.getDefaults());
  }

  /** Shows a peer's frame. */
  static Mpa view(MpaFrame frame) {
    Mpa.Builder view =
        Mpa.newBuilder()
            .setRevision(frame.revision())
            .setCrc(frame.crc())
            .setMarkers(frame.markers());
    Enhanced words = frame.enhanced();
    if (words != null) {
      view.setIrd(words.ird()).setOrd(words.ord()).setPeerToPeer(words.peerToPeer());
      view.addAllRtr(kindsIn(words));
    }
    return view.build();
  }

  /** Says whether a connect may try revision 1 after the peer has hung up. */
  boolean canFallBack() {
    return !chosen.hasRevision() && !chosen.getPeerToPeer() && revision() == 2;
  }

  MpaFrame request(byte[] data) {
    Enhanced offer =
        revision() == 1
            ? null
            : words(
                own.getIrd() == UNSETTLED ? UNSETTLED : ird(),
                own.getOrd() == UNSETTLED ? UNSETTLED : ord(),
                asksPeerToPeer() ? own.getRtrList() : List.of());
    return new MpaFrame(Kind.REQUEST, own.getMarkers(), own.getCrc(), revision(), offer, data);
  }

  /** Throws if the peer's frame calls for hanging up without a word. */
  void check(MpaFrame frame) throws ProtocolException {
    boolean isRequest = frame.kind() == Kind.REQUEST;
    int highest = isRequest && !chosen.hasRevision() ? profile.getMaxRevision() : revision();
    if (frame.revision() > highest && frame.kind() != Kind.REJECT) {
      throw new ProtocolException("its revision is " + frame.revision() + ", not " + highest);
    }
    if (frame.privateData().length > profile.getMaxPrivateData()) {
      throw new ProtocolException(
          "it has %d bytes of private data, and this adapter takes %d"
              .formatted(frame.privateData().length, profile.getMaxPrivateData()));
    }
  }

  /** Says whether the model has to reject a request of revision 2 for its lack of an RTR. */
  boolean lacksRtr(MpaFrame request) {
    return profile.getNeedsPeerToPeer() && request.revision() == 2 && sharedRtr(request) == null;
  }

  /** Answers in the request's own revision and form. */
  MpaFrame reply(MpaFrame request, Kind kind, byte[] data) {
    Terms terms = settle(request);
    Enhanced theirs = request.enhanced();
    Enhanced ours =
        theirs == null
            ? null
            : words(
                theirs.ord() == UNSETTLED || own.getIrd() == UNSETTLED ? UNSETTLED : terms.getIrd(),
                theirs.ird() == UNSETTLED || own.getOrd() == UNSETTLED ? UNSETTLED : terms.getOrd(),
                theirs.peerToPeer() ? List.of(terms.getRtr()) : List.of());
    return new MpaFrame(kind, own.getMarkers(), terms.getCrc(), request.revision(), ours, data);
  }

  @Nullable Impasse impasse(MpaFrame reply) {
    Enhanced theirs = reply.enhanced();
    if (theirs == null) {
      return null;
    }
    int most = chosen.hasIrd() && chosen.getIrd() != UNSETTLED ? ird() : limits.getMaxQpRdAtom();
    if (theirs.ord() != UNSETTLED && theirs.ord() > most) {
      return new Impasse(
          TerminateCause.INSUFFICIENT_IRD,
          "its ORD of %d is above this end's IRD of %d".formatted(theirs.ord(), most));
    }
    if (theirs.peerToPeer() && !asksPeerToPeer()) {
      return new Impasse(
          TerminateCause.MPA_CATASTROPHIC, "it is in peer-to-peer mode, which was not asked for");
    }
    if ((theirs.peerToPeer() || profile.getNeedsPeerToPeer()) && sharedRtr(reply) == null) {
      return new Impasse(
          TerminateCause.NO_MATCHING_RTR,
          "it takes %s as the RTR, and this end offers %s"
              .formatted(kindsIn(theirs), own.getRtrList()));
    }
    return null;
  }

  /** The terms for this end's QP. */
  Terms settle(MpaFrame peerFrame) {
    boolean initiator = peerFrame.kind() != Kind.REQUEST;
    Terms.Builder terms =
        Terms.newBuilder()
            .setRevision(peerFrame.revision())
            .setCrc(own.getCrc() || peerFrame.crc())
            .setSendMarkers(peerFrame.markers())
            .setReceiveMarkers(own.getMarkers())
            .setSendFirst(initiator || own.getSendFirst())
            .setIrd(ird());
    Enhanced theirs = peerFrame.enhanced();
    if (theirs == null) {
      return terms.setOrd(blindOrd()).build();
    }
    terms.setOrd(Math.min(ord(), theirs.ird())); // UNSETTLED is above every depth.
    if (initiator && theirs.ord() != UNSETTLED) {
      terms.setIrd(Math.max(ird(), theirs.ord()));
    }
    if (theirs.peerToPeer()) {
      Rtr shared = sharedRtr(peerFrame);
      terms.setRtr(shared != null ? shared : own.getRtr(0)).setSendFirst(initiator);
      if (!initiator && terms.getRtr() == Rtr.READ) {
        terms.setIrd(Math.max(1, ird()));
      }
    }
    return terms.build();
  }

  private int revision() {
    return MpaChoices.revision(profile, chosen);
  }

  private boolean asksPeerToPeer() {
    return own.getPeerToPeer() || profile.getNeedsPeerToPeer();
  }

  /** Its ORD with a peer that does not give its IRD. */
  int blindOrd() {
    return chosen.hasOrd() ? ord() : Math.min(ord(), BLIND_ORD);
  }

  int ird() {
    return depth(own.hasIrd() ? own.getIrd() : UNSETTLED, limits.getMaxQpRdAtom());
  }

  private int ord() {
    return depth(own.hasOrd() ? own.getOrd() : UNSETTLED, limits.getMaxQpInitRdAtom());
  }

  private static int depth(int wanted, int limit) {
    return Math.min(wanted, Math.min(limit, UNSETTLED - 1));
  }

  /** This end's best kind among those of the peer's frame. An empty Read needs an IRD slot. */
  private @Nullable Rtr sharedRtr(MpaFrame frame) {
    Enhanced theirs = frame.enhanced();
    if (theirs == null) {
      return null;
    }
    boolean canRead = frame.kind() == Kind.REQUEST || theirs.ird() > 0;
    return own.getRtrList().stream()
        .filter(kind -> kindsIn(theirs).contains(kind) && (kind != Rtr.READ || canRead))
        .findFirst()
        .orElse(null);
  }

  private static List<Rtr> kindsIn(Enhanced words) {
    return Stream.of(Rtr.WRITE, Rtr.READ, Rtr.SEND)
        .filter(
            kind ->
                words.peerToPeer()
                    && (kind == Rtr.WRITE
                        ? words.writeRtr()
                        : kind == Rtr.READ ? words.readRtr() : words.sendRtr()))
        .toList();
  }

  private static Enhanced words(int ird, int ord, List<Rtr> kinds) {
    return new Enhanced(
        ird,
        ord,
        !kinds.isEmpty(),
        kinds.contains(Rtr.SEND),
        kinds.contains(Rtr.WRITE),
        kinds.contains(Rtr.READ));
  }
}
