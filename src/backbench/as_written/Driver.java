import java.io.*;
import java.lang.reflect.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.function.*;
import java.util.regex.*;
import java.util.stream.*;

/** Runs calls on the classes in a folder, by reflection. reflection.py describes the requests and the replies. */
public class Driver {
    static final Pattern TOKEN = Pattern.compile("\"[^\"]*\"|[\\[\\]{}]|[^\\s,:\\[\\]{}]+");
    /** What the machine or the library throws at a slip. Any other exception from the code's own line is deliberate. */
    static final Pattern SLIP = Pattern.compile(".*(OutOfBounds|NullPointer|Arithmetic|NegativeArray|ClassCast|Error).*");
    static final int MAX_DEPTH = 6;
    static final PrintStream REPLIES = new PrintStream(new FileOutputStream(FileDescriptor.out), true);
    static volatile ByteArrayOutputStream printed;

    final Map<String, Class<?>> classes = new TreeMap<>();
    final Map<String, Object> variables = new HashMap<>();
    /** What each list of a request was turned into, so that a call can show an array that the code has filled. */
    final Map<Object, Object> converted = new IdentityHashMap<>();

    public static void main(String[] arguments) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> reply("\"exited\": true")));
        new Thread(null, () -> serve(Paths.get(arguments[0])), "main", 256 << 20).start();
    }

    static void serve(Path folder) {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        System.setIn(InputStream.nullInputStream());
        REPLIES.println("ready");
        requests.lines().forEach(line -> {
            System.setOut(new PrintStream(printed = new ByteArrayOutputStream(), true, StandardCharsets.UTF_8));
            // A new loader sets the static fields afresh, as in a program that is run once.
            try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, null)) {
                List<?> steps = (List<?>) parse(TOKEN.matcher(line).results().map(MatchResult::group).iterator());
                reply("\"returned\": " + new Driver().run(folder, loader, steps));
            } catch (Throwable error) {
                reply("\"error\": " + describe(error));
            }
        });
    }

    static void reply(String outcome) {
        if (printed != null) REPLIES.println("{\"printed\": " + quoted(printed.toString(StandardCharsets.UTF_8)) + ", " + outcome + "}");
        printed = null;
    }

    static String describe(Throwable error) {
        boolean isWrapper = error instanceof InvocationTargetException || error instanceof ExceptionInInitializerError;
        if (isWrapper && error.getCause() != null) return describe(error.getCause());
        String type = error.getClass().getSimpleName(), message = Objects.toString(error.getMessage(), "");
        StackTraceElement[] trace = error.getStackTrace();
        StackTraceElement place = Arrays.stream(trace)
            .filter(frame -> frame.getModuleName() == null && !"app".equals(frame.getClassLoaderName()))
            .findFirst().orElse(null);
        if (place != null) message += " (" + place.getFileName() + ", line " + place.getLineNumber() + ")";
        boolean isDeliberate = place != null && place == trace[0] && !SLIP.matcher(type).matches();
        return "{\"type\": " + quoted(type) + ", \"message\": " + quoted(message) + ", \"deliberate\": " + isDeliberate + "}";
    }

    String run(Path folder, ClassLoader loader, List<?> steps) throws Exception {
        try (Stream<Path> files = Files.walk(folder)) {
            for (String file : files.map(path -> folder.relativize(path).toString()).toArray(String[]::new)) {
                if (!file.endsWith(".class")) continue;
                Class<?> type = Class.forName(file.replaceAll("\\.class$", "").replace('/', '.'), false, loader);
                classes.put(type.getSimpleName(), type);
            }
        }
        // Data may be read as its class is set up, before any field could be set, so the code asks for it.
        Map<Object, Object> given = new HashMap<>();
        for (Object step : steps) {
            Map<?, ?> request = step instanceof Map ? (Map<?, ?>) step : Map.of();
            if ("set".equals(request.get("do")) && request.get("on") == null && !request.get("with").toString().contains("do="))
                given.put(request.get("name"), ((List<?>) request.get("with")).get(0));
        }
        System.getProperties().put("given", (BinaryOperator<Object>) (name, usual) -> {
            try {
                return given.containsKey(name) ? convert(given.get(name), usual.getClass()) : usual;
            } catch (ClassCastException anotherOfThatName) {
                return usual;
            }
        });
        Object result = null;
        for (Object step : steps) result = evaluate(step);
        return json(result, MAX_DEPTH);
    }

    Object evaluate(Object node) throws Exception {
        if (node instanceof List) {
            List<Object> values = new ArrayList<>();
            for (Object entry : (List<?>) node) values.add(evaluate(entry));
            return values;
        }
        if (!(node instanceof Map)) return node;
        Map<?, ?> request = (Map<?, ?>) node;
        Object on = evaluate(request.get("on"));
        String name = (String) request.get("name");
        List<?> with = (List<?>) evaluate(request.get("with"));
        switch ((String) request.get("do")) {
            case "outline": return outline();
            case "call": return call(on, name, with);
            case "map": return with.stream().collect(Collectors.toMap(pair -> ((List<?>) pair).get(0), pair -> ((List<?>) pair).get(1)));
            case "set":
                if (on == null) variables.put(name, with.get(0));
                for (Field field : fields(on, name)) {
                    boolean isConstant = isStatic(field) && Modifier.isFinal(field.getModifiers());
                    if (!isConstant) field.set(on, convert(with.get(0), field.getGenericType()));
                }
                return null;
            default:
                for (Field field : fields(on, name)) return field.get(on);
                if (on == null && variables.containsKey(name)) return variables.get(name);
                if (classes.containsKey(name)) return classes.get(name);
                throw new NoSuchFieldException(name);
        }
    }

    /** The classes in which a name is looked up, on an object, a class or the whole file. */
    Collection<Class<?>> scope(Object on) {
        return on == null ? classes.values() : List.of(on instanceof Class ? (Class<?>) on : on.getClass());
    }

    List<Field> fields(Object on, String name) {
        boolean isObject = on != null && !(on instanceof Class);
        return scope(on).stream().flatMap(type -> Arrays.stream(type.getDeclaredFields()))
            .filter(field -> field.getName().equals(name) && (isObject || isStatic(field)) && field.trySetAccessible())
            .collect(Collectors.toList());
    }

    Object call(Object on, String name, List<?> with) throws Exception {
        if (name.equals("main") && with.isEmpty()) with = List.of(List.of());
        List<Executable> candidates = new ArrayList<>();
        if (classes.containsKey(name)) candidates.addAll(List.of(classes.get(name).getDeclaredConstructors()));
        for (Class<?> type : scope(on))
            for (Method method : type.getDeclaredMethods()) if (method.getName().equals(name)) candidates.add(method);
        for (Executable candidate : candidates) {
            Parameter[] parameters = candidate.getParameters();
            // An object of an inner class is made with its outer object first.
            int outer = parameters.length > 0 && parameters[0].isImplicit() ? 1 : 0;
            if (parameters.length != outer + with.size()) continue;
            Object[] arguments = new Object[parameters.length];
            if (outer == 1) arguments[0] = call(null, parameters[0].getType().getSimpleName(), List.of());
            try {
                for (int i = outer; i < arguments.length; i++)
                    arguments[i] = convert(with.get(i - outer), parameters[i].getParameterizedType());
            } catch (ClassCastException misfit) {
                continue;
            }
            candidate.setAccessible(true);
            if (candidate instanceof Constructor) return ((Constructor<?>) candidate).newInstance(arguments);
            Class<?> owner = candidate.getDeclaringClass();
            boolean needsObject = !isStatic(candidate) && !owner.isInstance(on);
            return ((Method) candidate).invoke(needsObject ? call(null, owner.getSimpleName(), List.of()) : on, arguments);
        }
        throw new NoSuchMethodException("no " + name + " takes these " + with.size() + " arguments");
    }

    /** Turns a value of a request into the type that a parameter or a field has. */
    Object convert(Object value, Type wanted) {
        Class<?> type = raw(wanted);
        if (value == null) return null;
        if (type.isInstance(converted.get(value))) return converted.get(value);
        if (value instanceof Boolean && type != Object.class) value = (Boolean) value ? 1L : 0L;
        if (value instanceof Number) {
            Number number = (Number) value;
            boolean isInfinite = Double.isInfinite(number.doubleValue());
            switch (type.getSimpleName().toLowerCase()) {
                case "int": case "integer":
                    if (isInfinite || number.intValue() == number.doubleValue()) return number.intValue();
                    throw new TooLargeForInt(number);
                case "long": return number.longValue();
                case "double": return number.doubleValue();
                case "float": return number.floatValue();
                case "boolean": return number.intValue() != 0;
                case "string": return number.toString();
                case "object": return number instanceof Long ? (Object) number.intValue() : number;
                default: throw new ClassCastException();
            }
        }
        if (value instanceof String && (type == char.class || type == Character.class)) return ((String) value).charAt(0);
        if (value instanceof Map) {
            Map<Object, Object> map = new LinkedHashMap<>();
            ((Map<?, ?>) value).forEach((key, entry) -> map.put(convert(key, inner(wanted, 0)), convert(entry, inner(wanted, 1))));
            return type.cast(map);
        }
        if (!(value instanceof List)) return type.cast(value);
        List<Object> entries = ((List<?>) value).stream().map(entry -> convert(entry, inner(wanted, 0))).collect(Collectors.toList());
        Object result = type.isArray() ? Array.newInstance(type.getComponentType(), entries.size()) : type.cast(
            Set.class.isAssignableFrom(type) ? new LinkedHashSet<>(entries)
                : type == LinkedList.class ? new LinkedList<>(entries) : type == Vector.class ? new Vector<>(entries) : entries);
        for (int i = 0; type.isArray() && i < entries.size(); i++) Array.set(result, i, entries.get(i));
        converted.put(value, result);
        return result;
    }

    static class TooLargeForInt extends RuntimeException {
        TooLargeForInt(Number number) { super(number + " does not fit its type int"); }
    }

    static Class<?> raw(Type type) {
        if (type instanceof ParameterizedType) return raw(((ParameterizedType) type).getRawType());
        if (type instanceof GenericArrayType) return Array.newInstance(raw(inner(type, 0)), 0).getClass();
        return type instanceof Class ? (Class<?>) type : Object.class;
    }

    /** The type of an array's entries, or one of those in angle brackets. */
    static Type inner(Type type, int index) {
        if (type instanceof GenericArrayType) return ((GenericArrayType) type).getGenericComponentType();
        Type[] arguments = type instanceof ParameterizedType ? ((ParameterizedType) type).getActualTypeArguments() : new Type[0];
        return index < arguments.length ? arguments[index] : raw(type).isArray() ? raw(type).getComponentType() : Object.class;
    }

    static int depth(Type type) {
        if (Map.class.isAssignableFrom(raw(type))) return 1 + depth(inner(type, 1));
        return raw(type).isArray() || Collection.class.isAssignableFrom(raw(type)) ? 1 + depth(inner(type, 0)) : 0;
    }

    static boolean isStatic(Member member) {
        return Modifier.isStatic(member.getModifiers());
    }

    /** For each class, its fields and its methods. A constructor is a method without a name. */
    Map<String, Object> outline() {
        Map<String, Object> outline = new TreeMap<>();
        classes.forEach((name, type) -> {
            List<Object> fields = new ArrayList<>(), methods = new ArrayList<>();
            for (Field field : type.getDeclaredFields())
                if (!field.isSynthetic()) fields.add(List.of(field.getName(), depth(field.getGenericType()), isStatic(field)));
            Stream.<Executable>concat(Stream.of(type.getDeclaredConstructors()), Stream.of(type.getDeclaredMethods()))
                .filter(method -> !method.isSynthetic()).forEach(method -> methods.add(List.of(
                    method instanceof Method ? method.getName() : "",
                    Stream.of(method.getParameters()).filter(parameter -> !parameter.isImplicit())
                        .map(parameter -> List.of(parameter.getName(), depth(parameter.getParameterizedType()))).toArray(),
                    method instanceof Method && ((Method) method).getReturnType() != void.class,
                    Modifier.isPrivate(method.getModifiers()),
                    isStatic(method))));
            outline.put(name, Map.of("fields", fields, "methods", methods));
        });
        return outline;
    }

    static Object parse(Iterator<String> tokens) {
        String token = tokens.next();
        if (token.equals("[") || token.equals("{")) {
            List<Object> entries = new ArrayList<>();
            for (Object entry; (entry = parse(tokens)) != TOKEN; ) entries.add(entry);
            if (token.equals("[")) return entries;
            Map<Object, Object> map = new HashMap<>();
            for (int i = 0; i < entries.size(); i += 2) map.put(entries.get(i), entries.get(i + 1));
            return map;
        }
        if (token.equals("]") || token.equals("}")) return TOKEN; // any object that no request can hold
        if (token.startsWith("\"")) return token.substring(1, token.length() - 1);
        if (token.matches("true|false|null")) return token.equals("null") ? null : Boolean.valueOf(token);
        return token.matches("-?\\d{1,18}") ? (Object) Long.valueOf(token) : (Object) Double.valueOf(token);
    }

    /** Any collection becomes a list, and an object of the code's own class its fields. */
    String json(Object given, int depth) throws Exception {
        Object value = converted.getOrDefault(given, given);
        if (value == null || value instanceof Number || value instanceof Boolean) return String.valueOf(value);
        if (value instanceof CharSequence || value instanceof Character || value instanceof Enum) return quoted(value.toString());
        if (value instanceof Optional) return json(((Optional<?>) value).orElse(null), depth);
        if (depth == 0) return "null";
        List<String> entries = new ArrayList<>();
        if (value instanceof Map.Entry) value = Arrays.asList(((Map.Entry<?, ?>) value).getKey(), ((Map.Entry<?, ?>) value).getValue());
        if (value instanceof Iterable) for (Object entry : (Iterable<?>) value) entries.add(json(entry, depth - 1));
        else if (value.getClass().isArray())
            for (int i = 0; i < Array.getLength(value); i++) entries.add(json(Array.get(value, i), depth - 1));
        else {
            Map<Object, Object> fields = new LinkedHashMap<>(value instanceof Map ? (Map<?, ?>) value : Map.of());
            for (Field field : value.getClass().getDeclaredFields())
                if (!isStatic(field) && !field.isSynthetic() && field.trySetAccessible()) fields.put(field.getName(), field.get(value));
            for (Object key : fields.keySet()) entries.add(quoted(String.valueOf(key)) + ": " + json(fields.get(key), depth - 1));
            return "{" + String.join(", ", entries) + "}";
        }
        return "[" + String.join(", ", entries) + "]";
    }

    static String quoted(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char letter : text.toCharArray()) {
            if (letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\') quoted.append(letter);
            else quoted.append("\\u").append(Integer.toHexString(0x10000 | letter).substring(1));
        }
        return quoted.append('"').toString();
    }
}
