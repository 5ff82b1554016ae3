package dev.weft.wire.ib;

/** A packet's addresses, whatever headers hold them. It is filled in again for each use. */
public final class Envelope {
  public int slid;
  public int dlid;
  public int serviceLevel;

  /** On Omni-Path, the class that picks its VL. A 9B header holds only the low 4 bits. */
  public int serviceClass;

  /** A switch on its way was congested. */
  public boolean fecn;

  /** Its sender has had a packet with FECN. */
  public boolean becn;

  /** It has a GRH. The fields below mean nothing without one. */
  public boolean global;

  public Gid sgid = Gid.ZERO;
  public Gid dgid = Gid.ZERO;
  public int trafficClass;
  public int flowLabel;
  public int hopLimit;
}
