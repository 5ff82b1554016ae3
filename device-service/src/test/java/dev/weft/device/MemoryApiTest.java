package dev.weft.device;

import static dev.weft.device.Rig.mrRequest;
import static dev.weft.device.Rig.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.CreatePdRequest;
import dev.weft.api.v1.DeletePdRequest;
import dev.weft.api.v1.ListMrsRequest;
import dev.weft.api.v1.ListPdsRequest;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Pd;
import dev.weft.api.v1.ReadMrRequest;
import dev.weft.device.worker.AdapterModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemoryApiTest extends WithWorker {
  private final AdapterEntry a = rig.fabric.add(AdapterModel.IB);

  @Test
  void aRegionStartsAsZerosInAPrivateFileThatGoesWithIt() throws IOException {
    Mr first = rig.mr(a, Work.randomBytes(1, 5_000));
    assertThat(
            PosixFilePermissions.toString(Files.getPosixFilePermissions(rig.files(a).getFirst())))
        .isEqualTo("rw-------");
    rig.delete(first);
    Rig.waitFor(() -> rig.files(a).isEmpty());

    Mr second = rig.mr(a, 5_000);
    assertThat(rig.read(second)).hasSize(5_000).containsOnly(0);
    assertThat(second.getAddress() % 4_096).isZero();
    assertThat(second.getRkey()).isNotEqualTo(first.getRkey());
  }

  @Test
  void readsAndWritesStayInsideTheRegion() {
    Mr mr = rig.mr(a, 4);
    rig.write(mr, 2, new byte[] {1, 2});
    for (long offset : new long[] {3, -1, Long.MAX_VALUE}) {
      refused("OUT_OF_BOUNDS", "EFAULT", () -> rig.write(mr, offset, new byte[] {9, 9}));
      var read = ReadMrRequest.newBuilder().setName(mr.getName()).setOffset(offset).setLength(2);
      refused("OUT_OF_BOUNDS", "EFAULT", () -> rig.memory.readMr(read.build()));
    }
    assertThat(rig.read(mr)).containsExactly(0, 0, 1, 2);
  }

  @Test
  void theQuotaIsSharedAndGivenBack() throws IOException {
    AdapterEntry other = rig.fabric.add(AdapterModel.IWARP);
    long most = Rig.QUOTA * 3 / 4;
    Mr large = rig.mr(other, most);
    refused("READ_TOO_LARGE", "EINVAL", () -> rig.read(large));
    refused("MEMORY_QUOTA_EXCEEDED", "ENOMEM", () -> rig.mr(a, most));
    refused("LIMIT_EXCEEDED", "EINVAL", () -> rig.mr(a, -1));
    assertThat(rig.files(a)).isEmpty();
    rig.fabric.remove(other);
    rig.delete(rig.mr(a, most));
    refused("ADAPTER_NOT_FOUND", "", () -> rig.get(large));
  }

  @Test
  void badRegistrationsAreRefused() {
    refused(
        "INVALID_ACCESS",
        "EINVAL",
        () -> create(mrRequest(a, 1).clearAccess().addAccess(Access.Flag.REMOTE_WRITE)));
    refused("INVALID_ACCESS", "EINVAL", () -> create(mrRequest(a, 1).addAccessValue(64)));
    refused("PD_NOT_FOUND", "", () -> create(mrRequest(a, 1).setPd("none")));
    refused("INVALID_NAME", "", () -> create(mrRequest(a, 1).setPd("adapters/other/pds/default")));
    refused("INVALID_ID", "", () -> create(mrRequest(a, 1).setId("../x")));
    assertThat(regions()).isEmpty();
  }

  @Test
  void aDomainInUseIsDeletedOnlyByForceAndTheDefaultNever() {
    Pd pd = rig.memory.createPd(CreatePdRequest.newBuilder().setParent(a.getName()).build());
    create(mrRequest(a, 1).setPd(pd.getName()));
    rig.qps.createQp(Rig.qpRequest(a).setPd(pd.getName()).build());
    Mr kept = rig.mr(a, 1);
    var delete = DeletePdRequest.newBuilder().setName(pd.getName());
    refused("PD_IN_USE", "EBUSY", () -> rig.memory.deletePd(delete.build()));

    rig.memory.deletePd(delete.setForce(true).build());

    refused("DEFAULT_PD", "EBUSY", () -> rig.memory.deletePd(delete.setName(kept.getPd()).build()));
    assertThat(regions()).containsExactly(kept);
    assertThat(rig.qpsOf(a)).isEmpty();
    assertThat(
            rig.memory
                .listPds(ListPdsRequest.newBuilder().setParent(a.getName()).build())
                .getPdsList())
        .extracting(Pd::getName)
        .containsExactly(a.getName() + "/pds/default");
  }

  @Test
  void aDeletedAdaptersFilesGoWithItAndNoOthers() throws IOException {
    AdapterEntry other = rig.fabric.add(AdapterModel.IB);
    rig.mr(a, 100);
    rig.mr(other, 100);
    rig.mr(other, 100);
    assertThat(rig.files(other)).hasSize(2);

    rig.fabric.remove(other);

    Rig.waitFor(() -> rig.files(other).isEmpty());
    assertThat(rig.files(a)).hasSize(1);
  }

  @Test
  void aFileThatFailsUnderARegionMakesItInvalid() throws IOException {
    Mr mr = rig.mr(a, 1 << 16);
    Files.write(rig.files(a).getFirst(), new byte[0]);
    refused("MR_INVALID", "EFAULT", () -> rig.read(mr));
    assertThat(rig.get(mr).getState()).isEqualTo(Mr.State.INVALID);
  }

  private void create(CreateMrRequest.Builder request) {
    rig.memory.createMr(request.build());
  }

  private List<Mr> regions() {
    return rig.memory
        .listMrs(ListMrsRequest.newBuilder().setParent(a.getName()).build())
        .getMrsList();
  }
}
