package io.headrace.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.os.Region;
import io.headrace.spec.DataType;
import java.lang.foreign.Arena;
import org.junit.jupiter.api.Test;

class BatchFactsTest {
    private final Encoder out = new Encoder(Region.of(Arena.ofAuto().allocate(256, Long.BYTES)));
    private final BatchFacts facts = new BatchFacts();

    @Test
    void everyFactHasItsOwnTagAndATypeThatClientsRead() {
        assertThat(BatchFact.values()).allSatisfy(fact -> {
            assertThat(BatchFact.ofTag(fact.tag())).isSameAs(fact);
            assertThat(fact.tag()).isBetween(CatalogLayout.KEY_FIELD + 1, ManifestLayout.TAG_MASK);
            assertThat(fact.type()).isIn(DataType.INT64, DataType.FLOAT64, DataType.TEXT);
        });
    }

    @Test
    void columnsComeInAnyOrderAndAnUnknownOneIsPassedOver() {
        out.putInt(BatchFact.PROBABILITY.tag()).putInt(16).putDouble(0.25).putDouble(0.5);
        out.putInt(ManifestLayout.TAG_MASK).putText("odd");
        out.putInt(BatchFact.PARTITION.tag()).putText("验证");
        decode();

        assertThat(facts.getDouble(BatchFact.PROBABILITY, 1)).isEqualTo(0.5);
        assertThat(facts.getText(BatchFact.PARTITION)).isEqualTo("验证");
        assertThat(facts.getLong(BatchFact.GROUP, 1)).isEqualTo(-1);
    }

    @Test
    void nothingOfOneBatchShowsInTheNext() {
        out.putInt(BatchFact.PARTITION.tag()).putText("val");
        out.putInt(BatchFact.PROBABILITY.tag()).putInt(8).putDouble(0.25);
        decode();
        out.reset();
        decode();

        assertThat(facts.getText(BatchFact.PARTITION)).isNull();
        assertThat(facts.getDouble(BatchFact.PROBABILITY, 0)).isEqualTo(1);
    }

    private void decode() {
        facts.decode(new Decoder(out.memory()).wrap(out.memory(), out.length()), 0);
    }
}
