package io.headrace.internal.client;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Description;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.Lineup;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The consumers, as the host last described them to one client. */
public final class Stages {
    /** A consumer, with what its workers' calls need worked out once. */
    public record Stage(
            int number, ConsumerSpec spec, List<String> reads, FieldSet fieldsAfterAck, BooleanSupplier hasEnded) {}

    private final StoreState view;
    private final KnownFields knownFields;
    private final Map<String, Stage> byName = new LinkedHashMap<>();
    private final Int2ObjectHashMap<Stage> byNumber = new Int2ObjectHashMap<>();
    private StoreSpec spec;
    private long serial;

    Stages(StoreState view, KnownFields knownFields) {
        this.view = view;
        this.knownFields = knownFields;
        spec = view.spec();
    }

    StoreSpec spec() {
        return spec;
    }

    @Nullable
    Stage find(String consumer) {
        return byName.get(consumer);
    }

    @Nullable
    Stage find(int number) {
        return byNumber.get(number);
    }

    Set<String> names() {
        return byName.keySet();
    }

    /** Read it before asking the host, for {@link #learn}. */
    long currentSerial() {
        return view.word(CatalogLayout.LINEUP);
    }

    boolean mayBeStale() {
        return serial != currentSerial();
    }

    void learn(Description description, long asOfSerial) {
        knownFields.learn(description.fields());
        serial = asOfSerial;
        spec = description.lineup().spec();
        byName.clear();
        for (ConsumerSpec consumer : spec.consumers()) {
            byName.put(
                    consumer.name(),
                    stageOf(consumer, description.lineup().numbers().get(byName.size())));
        }
        byNumber.clear();
        byName.values().forEach(stage -> byNumber.put(stage.number, stage));
    }

    private Stage stageOf(ConsumerSpec consumer, int number) {
        FieldSet fields = new FieldSet();
        Stream.concat(consumer.inputs().stream(), consumer.outputs().stream())
                .forEach(name -> fields.add(knownFields.named(name).id()));
        int remaining = CatalogLayout.consumer(Lineup.rowOf(number)) + ConsumerLayout.REMAINING;
        return new Stage(
                number,
                consumer,
                consumer.reads(),
                fields,
                () -> view.word(CatalogLayout.SEALED) != 0 && view.word(remaining) == 0);
    }
}
