package dev.weft.cm.iwarp;

import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.v1.Limits;
import dev.weft.wire.mpa.MpaFrame;
import dev.weft.wire.mpa.MpaFrame.Enhanced;
import dev.weft.wire.mpa.MpaFrame.Kind;
import java.net.ProtocolException;

/**
 * What an adapter offers in MPA, and what follows from its peer's frame. It always asks for CRCs,
 * and for peer-to-peer mode with the empty Write, so that either side may send first.
 */
record Negotiation(int ird, int ord) {
  static Negotiation of(Limits limits) {
    return new Negotiation(
        Math.min(limits.getMaxQpRdAtom(), Enhanced.UNSETTLED - 1),
        Math.min(limits.getMaxQpInitRdAtom(), Enhanced.UNSETTLED - 1));
  }

  MpaFrame request(byte[] data) {
    var offer = new Enhanced(ird, ord, true, false, true, false);
    return new MpaFrame(Kind.REQUEST, false, true, 2, offer, data);
  }

  /** Answers in the request's own revision and form. */
  MpaFrame reply(MpaFrame request, Kind kind, byte[] data) {
    Enhanced theirs = request.enhanced();
    Enhanced ours =
        theirs == null
            ? null
            : new Enhanced(
                answer(ird, theirs.ord()),
                answer(ord, theirs.ird()),
                theirs.peerToPeer(),
                false,
                theirs.peerToPeer(),
                false);
    return new MpaFrame(kind, false, true, request.revision(), ours, data);
  }

  /** Throws if an initiator cannot go on with this reply. */
  void check(MpaFrame reply) throws ProtocolException {
    Enhanced theirs = reply.enhanced();
    if (reply.markers()) {
      throw new ProtocolException("it asks for markers");
    }
    if (theirs != null && theirs.ord() != Enhanced.UNSETTLED && theirs.ord() > ird) {
      throw new ProtocolException("its ORD of " + theirs.ord() + " is above the IRD of " + ird);
    }
    if (theirs != null && theirs.peerToPeer() && !theirs.writeRtr()) {
      throw new ProtocolException("it does not take an empty Write as the first message");
    }
  }

  /** The settings for this end's QP. */
  RdmaInit.Builder settle(MpaFrame peerFrame) {
    var init =
        RdmaInit.newBuilder()
            .setInitiator(peerFrame.kind() != Kind.REQUEST)
            .setCrc(true)
            .setIrd(ird)
            .setOrd(ord);
    Enhanced theirs = peerFrame.enhanced();
    // UNSETTLED is above every local depth, and so leaves the ORD alone.
    return theirs == null
        ? init
        : init.setOrd(Math.min(ord, theirs.ird())).setWriteRtr(theirs.peerToPeer());
  }

  private static int answer(int ours, int theirs) {
    return theirs == Enhanced.UNSETTLED ? theirs : Math.min(ours, theirs);
  }
}
