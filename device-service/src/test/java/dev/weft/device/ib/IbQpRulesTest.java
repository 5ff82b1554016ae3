package dev.weft.device.ib;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.kit.error.ApiException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checks each type, pair of states and attribute against the table of ibv_modify_qp. */
class IbQpRulesTest {
  /** Types, changes, required attributes and optional ones. */
  private static final String TABLE =
      """
      RC UC | RESET>INIT | pkeyIndex port access |
      UD | RESET>INIT | pkeyIndex port qkey |
      RC UC | INIT>INIT | | pkeyIndex port access
      UD | INIT>INIT | | pkeyIndex port qkey
      UC | INIT>RTR | dlid pathMtu destQpn rqPsn | AV ALT access pkeyIndex
      RC | INIT>RTR | dlid pathMtu destQpn rqPsn maxDestRdAtomic minRnrTimer | AV ALT access pkeyIndex
      UD | INIT>RTR SQD>SQD | | pkeyIndex qkey
      UC | RTR>RTS | sqPsn | curState ALT access pathMigState
      RC | RTR>RTS | sqPsn timeout retryCnt rnrRetry maxRdAtomic | curState ALT access pathMigState minRnrTimer
      UD | RTR>RTS | sqPsn | curState qkey
      UC | RTS>RTS SQD>RTS | | curState ALT access pathMigState
      RC | RTS>RTS SQD>RTS | | curState ALT access pathMigState minRnrTimer
      UD | RTS>RTS SQD>RTS SQE>RTS | | curState qkey
      RC UC UD | RTS>SQD | | enSqdAsyncNotify
      UC | SQD>SQD | | dlid AV ALT access pkeyIndex pathMigState
      RC | SQD>SQD | | dlid AV ALT access pkeyIndex pathMigState port timeout retryCnt rnrRetry maxRdAtomic maxDestRdAtomic minRnrTimer
      UC | SQE>RTS | | curState access
      RC UC UD | RESET>RESET INIT>RESET RTR>RESET RTS>RESET SQD>RESET SQE>RESET ERR>RESET | |
      RC UC UD | INIT>ERR RTR>ERR RTS>ERR SQD>ERR SQE>ERR ERR>ERR | |
      """
          .replace("AV", "sl dgid trafficClass flowLabel hopLimit")
          .replace("ALT", "altDlid altDgid altPort altPkeyIndex altSl altTimeout");

  private static final List<FieldDescriptor> FIELDS = QpAttributes.getDescriptor().getFields();

  private record Row(Set<String> required, Set<String> optional) {}

  @ParameterizedTest
  @EnumSource(names = {"RC", "UC", "UD"})
  void everyCellHolds(Qp.Type type) {
    Map<String, Row> rows = rowsOf(type);
    for (State from : EnumSet.range(State.RESET, State.ERR)) {
      for (State to : EnumSet.range(State.RESET, State.ERR)) {
        String change = from + ">" + to;
        Row row = rows.get(change);
        QpAttributes.Builder least = QpAttributes.newBuilder();
        FIELDS.stream()
            .filter(field -> row != null && row.required.contains(field.getJsonName()))
            .forEach(field -> toggle(least, field));
        assertThat(verdict(type, from, to, least))
            .as(change)
            .isEqualTo(row == null ? "ILLEGAL_QP_TRANSITION" : "");
        for (FieldDescriptor field : row == null ? List.<FieldDescriptor>of() : FIELDS) {
          String name = field.getJsonName();
          assertThat(verdict(type, from, to, toggle(least.clone(), field)))
              .as("%s of %s", name, change)
              .isEqualTo(
                  row.required.contains(name)
                      ? "MISSING_QP_ATTRIBUTE"
                      : row.optional.contains(name) ? "" : "UNEXPECTED_QP_ATTRIBUTE");
        }
      }
    }
  }

  private static Map<String, Row> rowsOf(Qp.Type type) {
    Map<String, Row> rows = new HashMap<>();
    for (String line : TABLE.lines().toList()) {
      List<Set<String>> cells = Stream.of(line.split("\\|", -1)).map(IbQpRulesTest::words).toList();
      if (cells.get(0).contains(type.name())) {
        cells.get(1).forEach(change -> rows.put(change, new Row(cells.get(2), cells.get(3))));
      }
    }
    return rows;
  }

  private static Set<String> words(String cell) {
    return Pattern.compile(" ").splitAsStream(cell).collect(Collectors.toSet());
  }

  private static QpAttributes.Builder toggle(QpAttributes.Builder given, FieldDescriptor field) {
    return given.hasField(field)
        ? given.clearField(field)
        : given.setField(field, given.getField(field));
  }

  private static String verdict(Qp.Type type, State from, State to, QpAttributes.Builder given) {
    try {
      IbQpRules.checkTransition(type, from, to, given.build(), "dlid");
      return "";
    } catch (ApiException refusal) {
      return refusal.reason();
    }
  }
}
