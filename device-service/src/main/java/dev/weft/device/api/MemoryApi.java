package dev.weft.device.api;

import com.google.protobuf.Empty;
import com.google.protobuf.UnsafeByteOperations;
import com.google.rpc.Code;
import dev.weft.api.v1.ListMrsRequest;
import dev.weft.api.v1.ListMrsResponse;
import dev.weft.api.v1.ListPdsRequest;
import dev.weft.api.v1.ListPdsResponse;
import dev.weft.api.v1.MemoryServiceGrpc;
import dev.weft.api.v1.ReadMrRequest;
import dev.weft.api.v1.ReadMrResponse;
import dev.weft.api.v1.WriteMrRequest;
import dev.weft.device.memory.Region;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.ProtectionDomain;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Admission;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.limit.Share;
import io.grpc.ServerServiceDefinition;

/** MemoryService: protection domains and regions. */
public final class MemoryApi {
  private static final int MAX_BYTES_PER_CALL = 16 << 20;
  private static final int COPIES_OF_READ = 3;

  private final Adapters adapters;

  public MemoryApi(Adapters adapters) {
    this.adapters = adapters;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(MemoryServiceGrpc.getServiceDescriptor())
        .change(
            MemoryServiceGrpc.getCreatePdMethod(),
            (q, change) ->
                adapters.change(
                    q.getParent(), q, change, (verbs, _) -> verbs.createPd(q.getId()).view()))
        .query(
            MemoryServiceGrpc.getGetPdMethod(),
            q -> adapters.call(q.getName(), verbs -> verbs.pds().require(q.getName()).view()))
        .query(
            MemoryServiceGrpc.getListPdsMethod(),
            q -> adapters.call(q.getParent(), verbs -> listPds(verbs, q)))
        .change(
            MemoryServiceGrpc.getDeletePdMethod(),
            (q, change) ->
                adapters.delete(
                    q.getName(),
                    q,
                    change,
                    verbs -> verbs.deletePd(verbs.pds().require(q.getName()), q.getForce())))
        .change(
            MemoryServiceGrpc.getCreateMrMethod(),
            (q, change) ->
                adapters.change(
                    q.getParent(),
                    q,
                    change,
                    (verbs, _) -> verbs.regions().view(verbs.regions().create(q))))
        .query(
            MemoryServiceGrpc.getGetMrMethod(),
            q ->
                adapters.call(
                    q.getName(), verbs -> verbs.regions().view(verbs.mrs().require(q.getName()))))
        .query(
            MemoryServiceGrpc.getListMrsMethod(),
            q -> adapters.call(q.getParent(), verbs -> listMrs(verbs, q)))
        .change(
            MemoryServiceGrpc.getDeleteMrMethod(),
            (q, change) ->
                adapters.delete(
                    q.getName(),
                    q,
                    change,
                    verbs -> verbs.regions().delete(verbs.mrs().require(q.getName()))))
        .action(MemoryServiceGrpc.getWriteMrMethod(), this::write)
        .query(MemoryServiceGrpc.getReadMrMethod(), this::read)
        .build();
  }

  private static ListPdsResponse listPds(Verbs verbs, ListPdsRequest request) {
    var page = verbs.pds().page(request.getPageSize(), request.getPageToken());
    return ListPdsResponse.newBuilder()
        .addAllPds(page.map(ProtectionDomain::view))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private static ListMrsResponse listMrs(Verbs verbs, ListMrsRequest request) {
    var page = verbs.mrs().page(request.getPageSize(), request.getPageToken());
    return ListMrsResponse.newBuilder()
        .addAllMrs(page.map(verbs.regions()::view))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Empty write(WriteMrRequest request) {
    byte[] data = request.getData().toByteArray();
    return adapters.call(
        request.getName(),
        verbs -> {
          Region region = verbs.mrs().require(request.getName());
          checkAccess(request.getName(), region, request.getOffset(), data.length);
          if (!region.storeWhole(request.getOffset(), data)) {
            checkValid(request.getName(), region);
            throw ApiException.resourceExhausted(
                    "DISK_FULL", "The worker's disk is nearly full. Free some space on it.")
                .withErrno("ENOSPC");
          }
          return Empty.getDefaultInstance();
        });
  }

  private ReadMrResponse read(ReadMrRequest request) {
    try (Hold room = Share.BODIES.hold()) {
      return adapters.call(request.getName(), verbs -> read(verbs, request, room));
    }
  }

  private static ReadMrResponse read(Verbs verbs, ReadMrRequest request, Hold room) {
    Region region = verbs.mrs().require(request.getName());
    checkAccess(request.getName(), region, request.getOffset(), request.getLength());
    long length =
        request.hasLength()
            ? request.getLength()
            : region.registration().length() - request.getOffset();
    if (length > MAX_BYTES_PER_CALL) {
      throw Errors.invalid(
          "READ_TOO_LARGE",
          "The rest of the region is %d bytes, but one call reads at most 16 MiB. Give a length."
              .formatted(length));
    }
    room.take(length > Admission.SMALL_BYTES ? length * COPIES_OF_READ : 0);
    byte[] data = new byte[(int) length];
    if (!region.load(request.getOffset(), data, 0, data.length)) {
      checkValid(request.getName(), region);
    }
    return ReadMrResponse.newBuilder().setData(UnsafeByteOperations.unsafeWrap(data)).build();
  }

  private static void checkAccess(String name, Region region, long offset, long length) {
    checkValid(name, region);
    long size = region.registration().length();
    if (offset < 0 || offset > size - length) {
      throw ApiException.of(
              Code.OUT_OF_RANGE,
              "OUT_OF_BOUNDS",
              "%d bytes at offset %s do not fit in %s, which has %d."
                  .formatted(length, Long.toUnsignedString(offset), name, size))
          .withErrno("EFAULT");
    }
  }

  private static void checkValid(String name, Region region) {
    if (!region.isValid()) {
      throw ApiException.failedPrecondition(
              "MR_INVALID",
              "%s is INVALID. %s Delete it and register another."
                  .formatted(name, region.lossReason()))
          .withErrno("EFAULT");
    }
  }
}
