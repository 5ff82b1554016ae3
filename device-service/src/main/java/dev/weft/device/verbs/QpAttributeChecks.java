package dev.weft.device.verbs;

import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.memory.Rights;
import java.util.List;

/** The checks of {@code :modify} that do not depend on the transport. */
public final class QpAttributeChecks {
  private static final List<FieldDescriptor> FIELDS =
      QpAttributes.getDescriptor().getFields().stream().sorted().toList();

  private QpAttributeChecks() {}

  /** Returns the attribute mask: the JSON names of the attributes that are present. */
  public static List<String> namesIn(QpAttributes attributes) {
    return FIELDS.stream().filter(attributes::hasField).map(FieldDescriptor::getJsonName).toList();
  }

  public static void allowOnly(String change, List<String> given, List<String> allowed) {
    List<String> extra = given.stream().filter(name -> !allowed.contains(name)).toList();
    if (!extra.isEmpty()) {
      throw Errors.invalid(
          "UNEXPECTED_QP_ATTRIBUTE",
          "%s does not take the attributes %s. It takes %s."
              .formatted(change, extra, allowed.isEmpty() ? "none" : allowed));
    }
  }

  public static void checkCommon(QpAttributes given, Limits limits) {
    var _ = Rights.of(given.getAccess().getFlagsList());
    atMost("maxDestRdAtomic", given.getMaxDestRdAtomic(), limits.getMaxQpRdAtom());
    atMost("maxRdAtomic", given.getMaxRdAtomic(), limits.getMaxQpInitRdAtom());
  }

  public static void atMost(String attribute, int unsignedValue, int limit) {
    Errors.checkAtMost(attribute, Integer.toUnsignedLong(unsignedValue), limit);
  }

  /** Refuses a read or an atomic on a QP that could never send it. */
  public static void checkCanRead(QueuePair qp, WorkRequest request) {
    if (request.fetches() && qp.attributes().getMaxRdAtomic() == 0) {
      throw Errors.wrongState(
          qp.name()
              + " has a maxRdAtomic of 0, so it cannot read or run atomics. Connect it with a higher one.");
    }
  }
}
