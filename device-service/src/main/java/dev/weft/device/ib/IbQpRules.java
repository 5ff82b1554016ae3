package dev.weft.device.ib;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QpAttributeChecks;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.ib.Psn;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which changes ibv_modify_qp allows on an RC QP. Attributes go by their JSON names. */
final class IbQpRules {
  private static final List<Integer> MTUS = List.of(256, 512, 1024, 2048, 4096);
  private static final int LAST_UNICAST_LID = 0xBFFF;

  private record Rule(State from, State to, List<String> required, List<String> optional) {
    Rule(State from, State to, String required, String optional) {
      this(from, to, words(required), words(optional));
    }

    private static List<String> words(String text) {
      return text.isEmpty() ? List.of() : List.of(text.split(" "));
    }
  }

  private static final List<Rule> RULES =
      List.of(
          new Rule(State.RESET, State.INIT, "pkeyIndex port access", ""),
          new Rule(State.INIT, State.INIT, "", "pkeyIndex port access"),
          new Rule(
              State.INIT,
              State.RTR,
              "dlid pathMtu destQpn rqPsn maxDestRdAtomic minRnrTimer",
              "access pkeyIndex sl"),
          new Rule(
              State.RTR,
              State.RTS,
              "sqPsn timeout retryCnt rnrRetry maxRdAtomic",
              "access minRnrTimer"),
          new Rule(State.RTS, State.RTS, "", "access minRnrTimer"),
          new Rule(State.SQD, State.RTS, "", "access minRnrTimer"),
          new Rule(State.RTS, State.SQD, "", ""),
          new Rule(
              State.SQD,
              State.SQD,
              "",
              "dlid access pkeyIndex port timeout retryCnt rnrRetry maxRdAtomic maxDestRdAtomic"
                  + " minRnrTimer sl"));

  private IbQpRules() {}

  /** Refuses a change that is not in the table, or whose attributes do not match its row. */
  static void checkTransition(State from, State to, QpAttributes attributes) {
    Rule rule = find(from, to);
    if (rule == null) {
      List<State> legal = Stream.of(State.values()).filter(s -> find(from, s) != null).toList();
      throw Errors.illegalTransition(from, to, "From " + from + " it can go to " + legal + ".");
    }
    List<String> given = QpAttributeChecks.namesIn(attributes);
    List<String> missing = rule.required.stream().filter(name -> !given.contains(name)).toList();
    if (!missing.isEmpty()) {
      throw Errors.invalid(
          "MISSING_QP_ATTRIBUTE",
          "%s to %s also needs the attributes %s.".formatted(from, to, missing));
    }
    QpAttributeChecks.allowOnly(
        from + " to " + to,
        given,
        Stream.concat(rule.required.stream(), rule.optional.stream()).toList());
  }

  static void checkValues(QpAttributes given, Limits limits, List<AdapterEntry.Port> ports) {
    QpAttributeChecks.checkCommon(given, limits);
    QpAttributeChecks.atMost("sl", given.getSl(), 15);
    QpAttributeChecks.atMost("destQpn", given.getDestQpn(), 0xFF_FFFF);
    QpAttributeChecks.atMost("minRnrTimer", given.getMinRnrTimer(), 31);
    QpAttributeChecks.atMost("timeout", given.getTimeout(), 31);
    QpAttributeChecks.atMost("retryCnt", given.getRetryCnt(), 7);
    QpAttributeChecks.atMost("rnrRetry", given.getRnrRetry(), 7);
    List<Integer> numbers = ports.stream().map(AdapterEntry.Port::getNumber).toList();
    if (given.hasPort() && !numbers.contains(given.getPort())) {
      throw badValue("port must be one of the adapter's cabled ports: " + numbers + ".");
    }
    if (given.hasPathMtu() && !MTUS.contains(given.getPathMtu())) {
      throw badValue("pathMtu must be one of " + MTUS + ".");
    }
    if (given.hasDlid() && (given.getDlid() < 1 || given.getDlid() > LAST_UNICAST_LID)) {
      throw badValue("dlid must be a unicast LID, from 1 to " + LAST_UNICAST_LID + ".");
    }
  }

  /** Returns the key of the partition at an index of a port's table, or refuses an empty entry. */
  static int partitionAt(AdapterEntry.Port port, int pkeyIndex) {
    int key = Pkey.key(Pkey.at(port.getPkeysList(), pkeyIndex));
    if (key == 0) {
      throw badValue(
          "pkeyIndex %s is not in use on port %s. GET the fabric port's pkeyTable for those that are."
              .formatted(Integer.toUnsignedString(pkeyIndex), port.getNumber()));
    }
    return key;
  }

  /** As in Linux, a starting PSN is cut to its 24 bits. */
  static QpAttributes withPsnsCut(QpAttributes given) {
    QpAttributes.Builder cut = given.toBuilder();
    if (given.hasRqPsn()) {
      cut.setRqPsn(given.getRqPsn() & Psn.MASK);
    }
    if (given.hasSqPsn()) {
      cut.setSqPsn(given.getSqPsn() & Psn.MASK);
    }
    return cut.build();
  }

  private static @Nullable Rule find(State from, State to) {
    if (to == State.RESET || (to == State.ERR && from != State.RESET)) {
      return new Rule(from, to, "", "");
    }
    return RULES.stream().filter(rule -> rule.from == from && rule.to == to).findAny().orElse(null);
  }

  private static ApiException badValue(String message) {
    return Errors.invalid("INVALID_QP_ATTRIBUTE", message);
  }
}
