package bench;

import com.hazelcast.config.SerializationConfig;
import com.hazelcast.config.SerializerConfig;
import com.hazelcast.nio.ObjectDataInput;
import com.hazelcast.nio.ObjectDataOutput;
import com.hazelcast.nio.serialization.StreamSerializer;
import java.io.IOException;

/** Hand-written serializers for all that is sent often. They need neither reflection nor a schema. */
final class HazelcastSerializers {
    private HazelcastSerializers() {}

    static void addTo(SerializationConfig config) {
        add(config, Sale.class, HazelcastSerializers::writeSale, HazelcastSerializers::readSale);
        add(config, Customer.class, HazelcastSerializers::writeCustomer, HazelcastSerializers::readCustomer);
        add(config, HazelcastJobs.Nap.class, (out, nap) -> out.writeLong(nap.millis()), in -> new HazelcastJobs.Nap(in.readLong()));
        add(config, HazelcastJobs.CustomerOf.class, (out, call) -> out.writeLong(call.id), in -> new HazelcastJobs.CustomerOf(in.readLong()));
        add(config, HazelcastTables.SaleKey.class, (out, key) -> {
            out.writeLong(key.sale());
            out.writeLong(key.buyer());
        }, in -> new HazelcastTables.SaleKey(in.readLong(), in.readLong()));
    }

    private static void writeSale(ObjectDataOutput out, Sale sale) throws IOException {
        out.writeLong(sale.id);
        out.writeLong(sale.customer);
        out.writeInt(sale.region);
        out.writeString(sale.product);
        out.writeInt(sale.quantity);
        out.writeDouble(sale.price);
    }

    private static Sale readSale(ObjectDataInput in) throws IOException {
        Sale sale = new Sale();
        sale.id = in.readLong();
        sale.customer = in.readLong();
        sale.region = in.readInt();
        sale.product = in.readString();
        sale.quantity = in.readInt();
        sale.price = in.readDouble();
        return sale;
    }

    private static void writeCustomer(ObjectDataOutput out, Customer customer) throws IOException {
        out.writeString(customer.name);
        out.writeInt(customer.segment);
    }

    private static Customer readCustomer(ObjectDataInput in) throws IOException {
        Customer customer = new Customer();
        customer.name = in.readString();
        customer.segment = in.readInt();
        return customer;
    }

    private static <T> void add(SerializationConfig config, Class<T> type, Writer<T> writer, Reader<T> reader) {
        int id = config.getSerializerConfigs().size() + 1;
        config.addSerializerConfig(new SerializerConfig().setTypeClass(type).setImplementation(new Serializer<>(id, writer, reader)));
    }

    private interface Writer<T> {
        void write(ObjectDataOutput out, T value) throws IOException;
    }

    private interface Reader<T> {
        T read(ObjectDataInput in) throws IOException;
    }

    private record Serializer<T>(int getTypeId, Writer<T> writer, Reader<T> reader) implements StreamSerializer<T> {
        @Override
        public void write(ObjectDataOutput out, T value) throws IOException {
            writer.write(out, value);
        }

        @Override
        public T read(ObjectDataInput in) throws IOException {
            return reader.read(in);
        }
    }
}
