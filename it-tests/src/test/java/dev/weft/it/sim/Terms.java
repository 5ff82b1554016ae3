package dev.weft.it.sim;

import dev.weft.api.v1.Qp;

/** What two QPs may expect of each other, by what they are and by what has been done to them. */
final class Terms {
  final Qp.Type type;
  final boolean iwarp;

  /** No packet is lost, repeated or overtaken. */
  final boolean clear;

  /** The faults, the retry settings or a user have given them a reason to fail. */
  boolean mayFail;

  /** A request that is wrong on purpose has been posted. */
  boolean mistaken;

  /** A receive may come too late for its message. */
  boolean impatient;

  Terms(Qp.Type type, Scenario scenario) {
    this.type = type;
    iwarp = scenario.isIwarp();
    clear = scenario.weather == Scenario.Weather.CLEAR;
    mayFail = scenario.weather == Scenario.Weather.HARSH;
  }

  boolean isReliable() {
    return type == Qp.Type.RC;
  }

  boolean excuseFailure() {
    return mayFail || (isReliable() && (mistaken || impatient));
  }
}
