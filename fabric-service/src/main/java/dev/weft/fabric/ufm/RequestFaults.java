package dev.weft.fabric.ufm;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.Iterables;
import dev.weft.api.internal.v1.UfmAdmission;
import dev.weft.api.v1.Fault;
import dev.weft.fabric.endpoints.StoredEndpoint;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.faults.Injection;
import dev.weft.fabric.faults.Millis;
import java.util.SplittableRandom;

/** Decides what faults do to each request. A fault draws from its own seed, in request order. */
final class RequestFaults {
  private final LoadingCache<Injection, SplittableRandom> dice =
      CacheBuilder.newBuilder()
          .weakKeys()
          .build(CacheLoader.from(fault -> new SplittableRandom(fault.settings().getSeed())));

  UfmAdmission.Builder draw(StoredEndpoint endpoint) {
    var fate = UfmAdmission.newBuilder();
    FaultSet faults = FaultSet.of(endpoint.fabric().committed());
    for (Injection fault :
        Iterables.filter(faults.onEndpoint(endpoint.name()), faults::isInForce)) {
      Fault.ApiDelay delay = fault.settings().getApiDelay();
      Fault.ApiError error = fault.settings().getApiError();
      SplittableRandom random = dice.getUnchecked(fault);
      synchronized (random) {
        double chance = random.nextDouble();
        if (chance < delay.getProbability()) {
          long jitter = random.nextLong(Millis.of(delay.getJitter()) + 1);
          fate.setDelayMillis(fate.getDelayMillis() + Millis.of(delay.getLatency()) + jitter);
        } else if (chance < error.getProbability() && fate.getErrorStatus() == 0) {
          fate.setErrorStatus(error.getStatus()).setFault(FaultSet.name(endpoint.fabric(), fault));
        }
      }
    }
    return fate;
  }
}
