package dev.weft.device.ib;

import static dev.weft.api.v1.Qp.State.ERR;
import static dev.weft.api.v1.Qp.State.INIT;
import static dev.weft.api.v1.Qp.State.RESET;
import static dev.weft.api.v1.Qp.State.RTR;
import static dev.weft.api.v1.Qp.State.RTS;
import static dev.weft.api.v1.Qp.State.SQD;
import static dev.weft.api.v1.Qp.State.SQE;

import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QpAttributeChecks;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which changes ibv_modify_qp allows on each type of QP. Attributes go by their JSON names. */
final class IbQpRules {
  // With dlid, the address vector.
  private static final String AV = " sl dgid trafficClass flowLabel hopLimit";
  private static final String ALT_PATH = " altDlid altDgid altPort altPkeyIndex altSl altTimeout";

  private static final String UC_RTR = "dlid pathMtu destQpn rqPsn";
  private static final String UC_RTR_OPTIONS = "access pkeyIndex" + AV + ALT_PATH;
  private static final String UC_RTS_OPTIONS = "access curState pathMigState" + ALT_PATH;
  private static final String UC_SQD_OPTIONS = "dlid access pkeyIndex pathMigState" + AV + ALT_PATH;

  private record Rule(State from, State to, List<String> required, List<String> optional) {
    Rule(State from, State to, String required, String optional) {
      this(from, to, words(required), words(optional));
    }

    private static List<String> words(String text) {
      return text.isEmpty() ? List.of() : List.of(text.split(" "));
    }
  }

  private static final List<Rule> RC =
      table(
          "pkeyIndex port access",
          new Rule(INIT, RTR, UC_RTR + " maxDestRdAtomic minRnrTimer", UC_RTR_OPTIONS),
          new Rule(
              RTR,
              RTS,
              "sqPsn timeout retryCnt rnrRetry maxRdAtomic",
              UC_RTS_OPTIONS + " minRnrTimer"),
          new Rule(
              SQD,
              SQD,
              "",
              UC_SQD_OPTIONS
                  + " port timeout retryCnt rnrRetry maxRdAtomic maxDestRdAtomic minRnrTimer"));

  private static final List<Rule> UC =
      table(
          "pkeyIndex port access",
          new Rule(INIT, RTR, UC_RTR, UC_RTR_OPTIONS),
          new Rule(RTR, RTS, "sqPsn", UC_RTS_OPTIONS),
          new Rule(SQD, SQD, "", UC_SQD_OPTIONS),
          new Rule(SQE, RTS, "", "curState access"));

  private static final List<Rule> UD =
      table(
          "pkeyIndex port qkey",
          new Rule(INIT, RTR, "", "pkeyIndex qkey"),
          new Rule(RTR, RTS, "sqPsn", "curState qkey"),
          new Rule(SQD, SQD, "", "pkeyIndex qkey"),
          new Rule(SQE, RTS, "", "curState qkey"));

  private IbQpRules() {}

  /**
   * Refuses a change that is not in the table, or whose attributes do not match its row.
   *
   * @param address the attribute that names a peer on this link
   */
  static void checkTransition(
      Qp.Type type, State from, State to, QpAttributes attributes, String address) {
    Rule rule = find(type, from, to);
    if (rule == null) {
      List<State> legal =
          Stream.of(State.values()).filter(s -> find(type, from, s) != null).toList();
      throw Errors.illegalTransition(from, to, "From " + from + " it can go to " + legal + ".");
    }
    List<String> given = QpAttributeChecks.namesIn(attributes);
    List<String> missing =
        rule.required.stream()
            .filter(name -> !given.contains(name))
            // Whether a GID alone is an address is up to the link.
            .filter(name -> !(name.equals("dlid") && attributes.hasDgid()))
            .map(name -> name.equals("dlid") ? address : name)
            .toList();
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

  static boolean hasAlternatePath(QpAttributes attributes) {
    return attributes.hasAltDlid()
        || attributes.hasAltDgid()
        || attributes.hasAltPort()
        || attributes.hasAltPkeyIndex()
        || attributes.hasAltSl()
        || attributes.hasAltTimeout();
  }

  /** Adds to a type's own rows those that follow from them. */
  private static List<Rule> table(String init, Rule toRtr, Rule toRts, Rule... others) {
    return Stream.concat(
            Stream.of(
                new Rule(RESET, INIT, init, ""),
                new Rule(INIT, INIT, "", init),
                toRtr,
                toRts,
                new Rule(RTS, RTS, List.of(), toRts.optional),
                new Rule(SQD, RTS, List.of(), toRts.optional),
                new Rule(RTS, SQD, "", "enSqdAsyncNotify")),
            Stream.of(others))
        .toList();
  }

  private static @Nullable Rule find(Qp.Type type, State from, State to) {
    if (to == RESET || (to == ERR && from != RESET)) {
      return new Rule(from, to, "", "");
    }
    List<Rule> rules = type == Qp.Type.UD ? UD : type == Qp.Type.UC ? UC : RC;
    return rules.stream().filter(rule -> rule.from == from && rule.to == to).findAny().orElse(null);
  }
}
