package dev.weft.device.verbs;

import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.Mr;
import dev.weft.device.memory.Region;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.memory.Registration;
import dev.weft.device.memory.Rights;
import dev.weft.device.slots.Slots;
import dev.weft.kit.limit.Footprint;

/** One adapter's memory regions: their keys, their addresses and their files. */
public final class Regions {
  private static final int PAGE_BYTES = 4_096;

  final Catalog<Region> mrs;
  final Slots<Region> keys = new Slots<>(1, Registration.SLOTS);
  long nextAddress = 0x7F00_0000_0000L;

  private final Verbs verbs;
  private final RegionFiles files;

  Regions(Verbs verbs, RegionFiles files) {
    this.verbs = verbs;
    this.files = files;
    mrs = new Catalog<>(verbs.name(), "MR", verbs.limits().getMaxMr(), verbs.stored, Footprint.MR);
  }

  public Region create(CreateMrRequest request) {
    mrs.checkFree(request.getId());
    ProtectionDomain pd = verbs.pdOrDefault(request.getPd());
    int rights = Rights.ofRegion(request.getAccessList());
    long length = request.getLength();
    if (length == 0) {
      throw Errors.invalid("INVALID_FIELD", "length must be at least 1.");
    }
    Errors.checkAtMost("length", length, verbs.limits().getMaxMrSize());
    mrs.checkRoom(1);
    // With a random tag, a key meant for another adapter is unlikely to fit.
    int key = (keys.nextFree() << 8) | verbs.random().nextInt(256);
    String id = verbs.chosenOrNext(request.getId());
    var registration = new Registration(id, pd.id, nextAddress, length, key, rights, false);
    Region region = files.create(verbs.uid, registration);
    nextAddress += (Math.ceilDiv(length, PAGE_BYTES) + 1) * PAGE_BYTES;
    add(region);
    verbs.record(Tables.put(verbs.uid, registration));
    return region;
  }

  public void delete(Region region) {
    Registration mr = region.registration();
    unmap(region);
    keys.remove(Registration.slotOf(mr.key()));
    verbs.pds().require(mr.pd()).regions.remove(region);
    mrs.remove(mr.id());
    verbs.hooks.destroyed(region);
    verbs.ledger.forget(region);
    verbs.ledger.add(Tables.MRS.delete(verbs.uid, mr.id()));
    verbs.ledger.deleteAfterCommit(files.fileOf(verbs.uid, mr));
  }

  public Mr view(Region region) {
    Registration mr = region.registration();
    return Mr.newBuilder()
        .setName(mrs.nameOf(mr.id()))
        .setPd(verbs.pds().nameOf(mr.pd()))
        .setAddress(mr.address())
        .setLength(mr.length())
        .addAllAccess(Rights.flags(mr.rights()))
        .setLkey(mr.key())
        .setRkey(mr.key())
        .setState(!region.isValid() ? Mr.State.INVALID : mr.free() ? Mr.State.FREE : Mr.State.VALID)
        .setStateReason(region.lossReason())
        .build();
  }

  /** Takes a region of an earlier run. */
  void reopen(Registration registration) {
    add(files.reopen(verbs.uid, registration));
  }

  void unmapAll() {
    mrs.all().forEach(this::unmap);
  }

  void deleteFiles() {
    for (Region region : mrs.all()) {
      verbs.ledger.deleteAfterCommit(files.fileOf(verbs.uid, region.registration()));
    }
  }

  private void add(Region region) {
    Registration mr = region.registration();
    mrs.put(mr.id(), region);
    keys.put(Registration.slotOf(mr.key()), region);
    verbs.pds().require(mr.pd()).regions.add(region);
    verbs.meters.addRegisteredBytes(mr.length());
    verbs.hooks.created(region);
  }

  private void unmap(Region region) {
    region.close();
    verbs.meters.addRegisteredBytes(-region.registration().length());
  }
}
