package io.headrace;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.GeneralCodingRules.NO_CLASSES_SHOULD_ACCESS_STANDARD_STREAMS;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaFieldAccess;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.headrace.internal.session.RoomRequest;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.TakeRequest;
import io.headrace.internal.table.ClientRow;
import java.lang.foreign.Linker;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final String OS = "io.headrace.internal.os";
    private static final String RINGS = "io.headrace.internal.rings";
    private static final String ERROR = "io.headrace.error";
    private static final String PEERS = "io.headrace.internal.peers";
    private static final String LEASE = "io.headrace.lease";
    private static final String RENDEZVOUS = "io.headrace.rendezvous";

    /** From the bottom up. */
    private static final List<String> HOST_LAYERS = Stream.of(
                    "layout",
                    "slab",
                    "table",
                    "select",
                    "snapshot",
                    "migrate",
                    "env",
                    "session",
                    "samples",
                    "delivery",
                    "diagnose",
                    "flow",
                    "pace",
                    "command",
                    "machine",
                    "host",
                    "warmup")
            .map(name -> "io.headrace.internal." + name)
            .toList();

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.headrace");

    @Test
    void ringbuffersKnowsNothingOfTheEngine() {
        assertUsesOnly(OS);
        assertUsesOnly(RINGS, OS);
    }

    @Test
    void leasesAndTheRendezvousStandApartFromTheStore() {
        assertUsesOnly(PEERS, ERROR);
        assertUsesOnly(RENDEZVOUS, PEERS, ERROR, OS);
        assertUsesOnly(LEASE, RENDEZVOUS, PEERS, ERROR, OS);
        noClasses()
                .that()
                .resideOutsideOfPackages(LEASE, RENDEZVOUS, PEERS)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(LEASE, RENDEZVOUS, PEERS)
                .check(PRODUCT);
    }

    @Test
    void eachLayerOfTheHostUsesOnlyThoseBelowIt() {
        for (int layer = 0; layer < HOST_LAYERS.size() - 1; layer++) {
            noClasses()
                    .that()
                    .resideInAPackage(HOST_LAYERS.get(layer))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(
                            HOST_LAYERS.subList(layer + 1, HOST_LAYERS.size()).toArray(String[]::new))
                    .check(PRODUCT);
        }
    }

    @Test
    void onlyMigrationsAndThoseWhoOpenFilesKnowOfOldFormats() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.headrace", "..migrate", "..host", "..client")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("..migrate")
                .check(PRODUCT);
    }

    @Test
    void eachFieldOfTheHostHasOneWriter() {
        List<JavaField> fields = PRODUCT.stream()
                .filter(type -> HOST_LAYERS.contains(type.getPackageName()))
                .flatMap(type -> type.getFields().stream())
                .toList();
        assertThat(fields).isNotEmpty();
        assertThat(fields)
                .filteredOn(field -> classesOf(field.getAccessesToSelf().stream()
                                .filter(access -> access.getAccessType() == JavaFieldAccess.AccessType.SET))
                        > 1)
                .isEmpty();
    }

    @Test
    void eachChangeToAClientIsMadeFromOneClass() {
        List<JavaMethod> changes = Stream.of(Session.class, TakeRequest.class, RoomRequest.class, ClientRow.class)
                .flatMap(type -> PRODUCT.get(type).getMethods().stream())
                .filter(method -> method.getRawReturnType().isEquivalentTo(void.class))
                .toList();
        assertThat(changes).isNotEmpty();
        assertThat(changes)
                .filteredOn(method -> classesOf(method.getCallsOfSelf().stream()) > 1)
                .isEmpty();
    }

    /** How many classes make these accesses, leaving out constructors. */
    private static long classesOf(Stream<? extends JavaAccess<?>> accesses) {
        return accesses.filter(access -> !access.getOrigin().isConstructor())
                .map(JavaAccess::getOriginOwner)
                .distinct()
                .count();
    }

    @Test
    void thePlannerKnowsNothingOfTheStore() {
        assertUsesOnly("io.headrace.pacing", ERROR);
    }

    @Test
    void theChecksOfTheMachineKnowNothingOfTheStore() {
        assertUsesOnly("io.headrace.system", "io.headrace.spec");
    }

    @Test
    void theCodecKnowsNothingOfTheStore() {
        assertUsesOnly("io.headrace.value", "io.headrace.spec", ERROR);
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("io.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void everyNativeCallIsInOnePackage() {
        noClasses()
                .that()
                .resideOutsideOfPackage(OS)
                .should()
                .dependOnClassesThat()
                .areAssignableTo(Linker.class)
                .check(PRODUCT);
    }

    @Test
    void theLibraryNeverPrintsOrExits() {
        NO_CLASSES_SHOULD_ACCESS_STANDARD_STREAMS.check(PRODUCT);
        noClasses().should().callMethod(System.class, "exit", int.class).check(PRODUCT);
    }

    private static void assertUsesOnly(String user, String... others) {
        noClasses()
                .that()
                .resideInAPackage(user)
                .should()
                .dependOnClassesThat(resideInAPackage("io.headrace..")
                        .and(resideOutsideOfPackages(user))
                        .and(resideOutsideOfPackages(others)))
                .check(PRODUCT);
    }
}
