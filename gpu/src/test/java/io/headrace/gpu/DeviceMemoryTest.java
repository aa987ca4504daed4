package io.headrace.gpu;

import static io.headrace.gpu.testing.Contents.MIB;
import static io.headrace.gpu.testing.Contents.assertHolds;
import static io.headrace.gpu.testing.Contents.assertUnused;
import static io.headrace.gpu.testing.Contents.filled;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import io.headrace.gpu.testing.CudaDouble;
import io.headrace.gpu.testing.Gpu;
import io.headrace.gpu.testing.UserStream;
import io.headrace.testing.Background;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import jcuda.driver.CUcontext;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@Gpu
class DeviceMemoryTest {
    private BufferResource resource;

    @BeforeEach
    void open() {
        resource = BufferResource.builder()
                .device(0, 4 * MIB)
                .pinned(2 * MIB)
                .host(4 * MIB)
                .build();
    }

    @AfterEach
    void close() {
        resource.close();
        assertUnused(resource);
    }

    @Test
    void bytesSurviveEveryMoveAndEveryCopy() {
        for (int size : new int[] {0, 1, 300_001}) {
            for (Tier from : Tier.values()) {
                for (Tier to : Tier.values()) {
                    try (Buffer buffer = filled(resource, from, size, size);
                            Buffer copy = resource.allocate(to, size)) {
                        copy.copyFrom(size / 2, buffer, size / 2, size - size / 2);
                        copy.copyFrom(0, buffer, 0, size / 2);
                        buffer.moveTo(to);

                        assertThat(buffer.tier()).isEqualTo(to);
                        assertHolds(buffer, size, size);
                        assertHolds(copy, size, size);
                    }
                }
            }
        }
    }

    @Test
    void aShortDeviceSpillsByPriorityToPinnedAndThenHostMemory() {
        try (Buffer last = filled(resource, Tier.DEVICE, 1, MIB);
                Buffer second = filled(resource, Tier.DEVICE, 2, MIB);
                Buffer first = filled(resource, Tier.DEVICE, 3, 2 * MIB)) {
            resource.addSpillFunction(1, _ -> last.spill());
            resource.addSpillFunction(9, _ -> first.spill());
            resource.addSpillFunction(5, _ -> second.spill());
            resource.addSpillFunction(99, _ -> last.spill()).close();

            resource.allocate(Tier.DEVICE, 3 * MIB).close();

            assertThat(List.of(first.tier(), second.tier(), last.tier()))
                    .containsExactly(Tier.PINNED, Tier.HOST, Tier.DEVICE);
            assertThat(resource.spilledBytes()).isEqualTo(3 * MIB);
            first.moveTo(Tier.DEVICE);
            assertHolds(first, 3, 2 * MIB);
            assertHolds(second, 2, MIB);
            assertThat(resource.peakBytes(Tier.DEVICE)).isEqualTo(4 * MIB);
        }
    }

    @Test
    void aBufferWithNowhereToGoStaysAndAFalseReportChangesNothing() {
        try (Buffer _ = resource.allocate(Tier.HOST, 4 * MIB);
                Buffer large = filled(resource, Tier.DEVICE, 1, 3 * MIB)) {
            resource.addSpillFunction(1, _ -> large.spill());
            resource.addSpillFunction(0, bytes -> bytes);

            assertThatThrownBy(() -> resource.allocate(Tier.DEVICE, 2 * MIB))
                    .isInstanceOf(NoRoomException.class)
                    .hasMessageContaining("the device budget has 1.0 MiB free of 4.0 MiB");
            assertThatThrownBy(() -> large.moveTo(Tier.PINNED)).isInstanceOf(NoRoomException.class);
            assertHolds(large, 1, 3 * MIB);
        }
    }

    @Test
    void aBufferInUseIsNotMovedAndAMoveComesAfterItsKernel() {
        try (UserStream stream = new UserStream();
                Buffer source = filled(resource, Tier.DEVICE, 1, MIB);
                Buffer target = filled(resource, Tier.DEVICE, 2, MIB)) {
            target.useOn(stream.handle(), _ -> {
                assertThat(target.spill()).isZero();
                assertThatThrownBy(target::close).isInstanceOf(IllegalStateException.class);
            });
            stream.launchCopy(target, source);

            assertThat(target.spill()).isEqualTo(MIB);

            assertHolds(target, 1, MIB);
        }
    }

    @Test
    void aKernelComesAfterACopyAndBeforeItsMemoryIsReused() {
        try (UserStream stream = new UserStream();
                Buffer result = resource.allocate(Tier.DEVICE, MIB)) {
            try (Buffer input = filled(resource, Tier.PINNED, 1, MIB)) {
                input.moveTo(Tier.DEVICE);
                stream.launchCopy(result, input);
            }
            filled(resource, Tier.PINNED, 2, MIB).close();
            filled(resource, Tier.DEVICE, 3, MIB).close();

            assertHolds(result, 1, MIB);
        }
    }

    @Test
    void aKernelReadsAndWritesPinnedMemoryWhereTheDeviceSeesIt() {
        try (UserStream stream = new UserStream();
                Buffer source = filled(resource, Tier.PINNED, 1, MIB);
                Buffer between = resource.allocate(Tier.DEVICE, MIB);
                Buffer target = filled(resource, Tier.PINNED, 2, MIB)) {
            stream.launchCopy(between, source);
            stream.launchCopy(target, between);

            assertHolds(target, 1, MIB);
        }
    }

    @Test
    void aThreadThatWaitsToFreeABusyBlockHoldsUpOnlyThoseWhoNeedItsRoom() throws Throwable {
        CudaDouble.requireDouble();
        try (Buffer source = filled(resource, Tier.PINNED, 1, MIB);
                Buffer busy = resource.allocate(Tier.DEVICE, 3 * MIB)) {
            busy.copyFrom(0, source, 0, MIB);
        }
        Buffer idle = resource.allocate(Tier.DEVICE, MIB / 2);
        List<Background<Buffer>> needy = new ArrayList<>();

        Buffer first = CudaDouble.whileStalled("events", () -> resource.allocate(Tier.DEVICE, 2 * MIB), () -> {
            Background.run(() -> {
                        idle.close();
                        resource.allocate(Tier.DEVICE, MIB / 2).close();
                    })
                    .result();
            needy.add(new Background<>(() -> resource.allocate(Tier.DEVICE, MIB)).blocked());
        });

        needy.getFirst().result().close();
        first.close();
    }

    @Test
    void threadsThatSpillEachOthersBuffersLoseNothing() throws Exception {
        try (BufferResource shared = BufferResource.builder().device(0, MIB).build()) {
            Background.together(4, thread -> churn(shared, thread));

            assertThat(shared.spilledBytes()).isPositive();
            assertUnused(shared);
        }
    }

    private static boolean churn(BufferResource shared, int seed) {
        var random = new SplittableRandom(seed);
        List<Buffer> buffers = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            Buffer buffer = filled(shared, Tier.DEVICE, i, random.nextInt(1, MIB / 8));
            buffers.add(buffer);
            shared.addSpillFunction(i % 3, _ -> buffer.spill());
            buffers.get(random.nextInt(buffers.size())).moveTo(Tier.DEVICE);
        }
        for (int i = 0; i < buffers.size(); i++) {
            try (Buffer buffer = buffers.get(i)) {
                assertHolds(buffer, i, (int) buffer.byteSize());
            }
        }
        return true;
    }

    @Test
    void aDeviceFullerThanItsBudgetSaysGivesUpSpareMemoryAndThenSpills() {
        CudaDouble.requireDouble();
        CudaDouble.set("device_bytes", 2 * MIB);
        resource.allocate(Tier.DEVICE, MIB / 2).close();
        try (Buffer held = filled(resource, Tier.DEVICE, 1, MIB)) {
            resource.allocate(Tier.DEVICE, MIB).close();
            try (Buffer elsewhere = resource.allocateInFirst(2 * MIB, Tier.DEVICE, Tier.HOST)) {
                assertThat(elsewhere.tier()).isEqualTo(Tier.HOST);
            }
            assertThatThrownBy(() -> resource.allocate(Tier.DEVICE, 2 * MIB)).hasMessageContaining("lower the budget");

            resource.addSpillFunction(0, _ -> held.spill());
            resource.allocate(Tier.DEVICE, 2 * MIB).close();

            assertHolds(held, 1, MIB);
        }
    }

    @Test
    void theThreadsContextIsLeftAloneAndASecondDeviceHasItsOwn() {
        CudaDouble.requireDouble();
        try (UserStream _ = new UserStream();
                BufferResource second = BufferResource.builder().device(1, MIB).build()) {
            String before = currentContext();
            try (Buffer buffer = filled(second, Tier.DEVICE, 1, 100)) {
                assertHolds(buffer, 1, 100);
            }
            assertThat(currentContext()).isEqualTo(before);
        }
    }

    @Test
    void itWorksWhenTheApplicationHasJCudaThrow() {
        JCudaDriver.setExceptionsEnabled(true);
        try (Buffer buffer = filled(resource, Tier.PINNED, 1, MIB)) {
            buffer.moveTo(Tier.DEVICE);
            while (!buffer.isIdle()) {
                Thread.onSpinWait();
            }
            assertHolds(buffer, 1, MIB);
        } finally {
            JCudaDriver.setExceptionsEnabled(false);
        }
    }

    @Test
    void aMissingDeviceIsNamed() {
        assertThatThrownBy(() -> BufferResource.builder().device(99, MIB).build())
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith("there is no GPU 99");
    }

    private static String currentContext() {
        CUcontext context = new CUcontext();
        JCudaDriver.cuCtxGetCurrent(context);
        return context.toString();
    }
}
