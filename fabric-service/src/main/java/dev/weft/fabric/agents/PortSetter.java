package dev.weft.fabric.agents;

import com.google.common.collect.Comparators;
import dev.weft.fabric.faults.PortControls;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Speed;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.MadField;
import dev.weft.wire.mad.Smp.PortInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Carries out a Set of PortInfo: it disables, enables, resets or limits a port, or does nothing.
 */
final class PortSetter {
  /** What is the subnet manager's to choose. */
  private static final List<MadField> FIXED =
      List.of(
          PortInfo.M_KEY,
          PortInfo.LID,
          PortInfo.LMC,
          PortInfo.SM_LID,
          PortInfo.NEIGHBOR_MTU,
          PortInfo.OPERATIONAL_VLS);

  private final LiveFabric fabric;
  private final Epochs epochs;

  PortSetter(LiveFabric fabric, Epochs epochs) {
    this.fabric = fabric;
    this.epochs = epochs;
  }

  /** Returns the status. A request that is refused changes nothing. */
  int set(Subnet subnet, EndPort at, byte[] mad) {
    if (Mad.ATTRIBUTE.get(mad) != PortInfo.ID) {
      return Mad.UNSUPPORTED_ATTRIBUTE;
    }
    byte[] present = mad.clone();
    if (SubnetAgent.get(subnet, at, present) != Mad.OK
        || FIXED.stream().anyMatch(field -> field.getLong(mad) != field.getLong(present))) {
      return Mad.INVALID_VALUE;
    }
    return setLink(subnet, subnet.portAt(at, PortInfos.number(mad)), mad, present);
  }

  /** As {@link #set}, but leaves the addresses and the logical state to an external manager. */
  int setPhysical(Subnet subnet, EndPort at, byte[] mad) {
    byte[] present = mad.clone();
    var _ = SubnetAgent.get(subnet, at, present);
    byte[] asked = mad.clone();
    PortInfo.STATE.set(asked, 0);
    return setLink(subnet, subnet.portAt(at, PortInfos.number(mad)), asked, present);
  }

  private int setLink(Subnet subnet, int port, byte[] mad, byte[] present) {
    int state = PortInfo.STATE.get(mad);
    int physical = PortInfo.PHYSICAL_STATE.get(mad);
    boolean isPortZero = PortInfos.isPortZero(subnet, port, mad);
    PortInfos.Rates rates = PortInfos.Rates.of(subnet, port, isPortZero);
    LinkRate limit = limit(rates, mad, present);
    if (limit == null
        || (state > PortInfo.DOWN && state != PortInfo.STATE.get(present))
        || (physical != 0 && physical != PortInfo.POLLING && physical != PortInfo.DISABLED)) {
      return Mad.INVALID_VALUE;
    }
    boolean newLimit = !limit.equals(rates.enabled());
    boolean retrains = physical == PortInfo.POLLING || state == PortInfo.DOWN;
    if (!newLimit && !retrains && physical == 0) {
      return Mad.OK;
    }
    if (isPortZero || !subnet.cabled.isCabled(port)) {
      return Mad.INVALID_VALUE;
    }
    boolean resets = retrains && physical != PortInfo.DISABLED && subnet.active.isCabled(port);
    epochs.change(
        fabric,
        change -> {
          if (newLimit) {
            PortControls.limit(change, port, limit);
          }
          if (physical != 0) {
            PortControls.setDisabled(change, port, physical == PortInfo.DISABLED);
          }
          if (resets) {
            PortControls.startReset(change, port);
          }
        });
    if (resets) {
      epochs.change(fabric, change -> PortControls.endReset(change, port));
    }
    return Mad.OK;
  }

  /** The best rate that a request leaves enabled, or null if it leaves none. */
  private static @Nullable LinkRate limit(PortInfos.Rates rates, byte[] mad, byte[] present) {
    Optional<Integer> lanes = Optional.of(rates.enabled().lanes());
    if (changes(PortInfo.WIDTH_ENABLED, mad, present)) {
      int mask = PortInfo.WIDTH_ENABLED.get(mad) & PortInfo.WIDTH_SUPPORTED.get(present);
      lanes = RateBits.best(RateBits.WIDTHS, mask);
    }
    Speed cable = rates.supported().speed();
    List<Optional<Speed>> speeds = new ArrayList<>();
    if (changes(PortInfo.SPEED_ENABLED, mad, present)) {
      int mask = PortInfo.SPEED_ENABLED.get(mad);
      speeds.add(best(RateBits.SPEEDS, mask, PortInfo.SPEED_SUPPORTED.get(present), cable));
    }
    if (changes(PortInfo.EXT_SPEED_ENABLED, mad, present)) {
      int mask = PortInfo.EXT_SPEED_ENABLED.get(mad);
      speeds.add(
          mask == PortInfo.NO_EXT_SPEEDS
              ? Optional.of(Comparators.min(cable, Speed.QDR))
              : best(RateBits.EXT_SPEEDS, mask, PortInfo.EXT_SPEED_SUPPORTED.get(present), cable));
    }
    if (lanes.isEmpty() || speeds.contains(Optional.empty())) {
      return null;
    }
    Optional<Speed> speed = speeds.stream().map(Optional::get).min(Comparator.naturalOrder());
    return new LinkRate(lanes.get(), speed.orElse(rates.enabled().speed()));
  }

  /** A mask that enables all that is supported sets no limit. */
  private static Optional<Speed> best(List<Speed> bits, int mask, int supported, Speed cable) {
    return (mask & supported) == supported
        ? Optional.of(cable)
        : RateBits.best(bits, mask & supported);
  }

  private static boolean changes(MadField enabled, byte[] mad, byte[] present) {
    return enabled.get(mad) != 0 && enabled.get(mad) != enabled.get(present);
  }
}
