/* The same vectors as a struct, for NVRTC, which has no vector extension. */
#pragma once

#include TP_SHIM

#define TP_EACH_LANE(lane)                                                                         \
    TP_UNROLL                                                                                      \
    for (int lane = 0; lane < TP_WIDTH; lane++)

template <typename type>
struct alignas(sizeof(type) * TP_WIDTH < 16 ? sizeof(type) * TP_WIDTH : 16) tp_vector {
    typedef type element;
    type lanes[TP_WIDTH];
    TP_FN type &operator[](int lane) {
        return lanes[lane];
    }
    TP_FN const type &operator[](int lane) const {
        return lanes[lane];
    }
};

template <int bytes> struct tp_signed { typedef tp_i64 type; };
template <> struct tp_signed<4> { typedef tp_i32 type; };
template <> struct tp_signed<2> { typedef tp_i16 type; };
template <> struct tp_signed<1> { typedef tp_i8 type; };

template <typename to, typename from> TP_FN to tp_vector_bits(const from &vector) {
    to out;
    memcpy(&out, &vector, sizeof out);
    return out;
}

template <typename to, typename from> TP_FN to tp_vector_convert(const from &vector) {
    to out;
    TP_EACH_LANE(lane) out[lane] = (typename to::element)vector[lane];
    return out;
}

template <typename to> TP_FN to tp_vector_splat(typename to::element scalar) {
    to out;
    TP_EACH_LANE(lane) out[lane] = scalar;
    return out;
}

/* Combines two vectors a register at a time, however narrow their lanes. */
template <typename vector, typename function>
TP_FN vector tp_by_words(vector a, vector b, function combine) {
    enum { words = (sizeof a + 3) / 4 };
    tp_u32 x[words] = {0}, y[words] = {0};
    memcpy(x, &a, sizeof a);
    memcpy(y, &b, sizeof b);
    TP_UNROLL
    for (int word = 0; word < words; word++)
        x[word] = combine(x[word], y[word]);
    memcpy(&a, x, sizeof a);
    return a;
}

#define TP_WITH_SCALAR(op, result)                                                                 \
    template <typename type>                                                                       \
    TP_FN tp_vector<result> operator op(tp_vector<type> a, typename tp_vector<type>::element b) {  \
        return a op tp_vector_splat<tp_vector<type>>(b);                                           \
    }                                                                                              \
    template <typename type>                                                                       \
    TP_FN tp_vector<result> operator op(typename tp_vector<type>::element a, tp_vector<type> b) {  \
        return tp_vector_splat<tp_vector<type>>(a) op b;                                           \
    }
#define TP_OPERATOR(op, result, expression)                                                        \
    template <typename type>                                                                       \
    TP_FN tp_vector<result> operator op(tp_vector<type> a, tp_vector<type> b) {                    \
        tp_vector<result> out;                                                                     \
        TP_EACH_LANE(lane) out[lane] = (result)(expression);                                       \
        return out;                                                                                \
    }                                                                                              \
    TP_WITH_SCALAR(op, result)
#define TP_ARITHMETIC(op)                                                                          \
    TP_OPERATOR(op, type, a[lane] op b[lane])                                                      \
    template <typename type, typename other>                                                       \
    TP_FN void operator op##=(tp_vector<type> &a, other b) {                                       \
        a = a op b;                                                                                \
    }
#define TP_BITWISE(op)                                                                             \
    template <typename type>                                                                       \
    TP_FN tp_vector<type> operator op(tp_vector<type> a, tp_vector<type> b) {                      \
        return tp_by_words(a, b, [](tp_u32 x, tp_u32 y) { return x op y; });                       \
    }                                                                                              \
    TP_WITH_SCALAR(op, type)
#define TP_COMPARISON(op)                                                                          \
    TP_OPERATOR(op, typename tp_signed<sizeof(type)>::type, a[lane] op b[lane] ? -1 : 0)

/* clang-format off */
TP_ARITHMETIC(+) TP_ARITHMETIC(-) TP_ARITHMETIC(*) TP_ARITHMETIC(/)
TP_ARITHMETIC(<<) TP_ARITHMETIC(>>) TP_BITWISE(&) TP_BITWISE(|) TP_BITWISE(^)
TP_COMPARISON(==) TP_COMPARISON(!=) TP_COMPARISON(<) TP_COMPARISON(>) TP_COMPARISON(>=)
TP_COMPARISON(<=)

template <typename type> TP_FN tp_vector<type> operator-(tp_vector<type> a) {
    return a * (type)-1;
}

template <typename type> TP_FN tp_vector<type> operator~(tp_vector<type> a) {
    return a ^ (type)~(type)0;
}
/* clang-format on */

struct tp_pair {
    float first, second;
    TP_FN float operator[](int lane) const {
        return lane ? second : first;
    }
    TP_FN tp_pair operator+(tp_pair other) const {
        return {first + other.first, second + other.second};
    }
};

typedef tp_u16 tp_loose_half;

/* One, two or four words in one access, which is aligned to its size. */
TP_FN void tp_read_whole_words(const char *from, int count, tp_u32 *words) {
    if (count == 4) {
        const uint4 four = *(const uint4 *)from;
        words[0] = four.x, words[1] = four.y, words[2] = four.z, words[3] = four.w;
    } else if (count == 2) {
        const uint2 two = *(const uint2 *)from;
        words[0] = two.x, words[1] = two.y;
    } else {
        words[0] = *(const tp_u32 *)from;
    }
}

TP_FN void tp_write_whole_words(char *to, int count, const tp_u32 *words) {
    if (count == 4)
        *(uint4 *)to = make_uint4(words[0], words[1], words[2], words[3]);
    else if (count == 2)
        *(uint2 *)to = make_uint2(words[0], words[1]);
    else
        *(tp_u32 *)to = words[0];
}

#define TP_VECTOR(name, element) typedef tp_vector<element> name
#define TP_BITS(type, vector) tp_vector_bits<type>(vector)
#define TP_CONVERT(type, vector) tp_vector_convert<type>(vector)
#define TP_SPLAT(type, scalar) tp_vector_splat<type>((type::element)(scalar))

/* `address` is aligned as the vector: on these chips the policy picks no wider a pack. */
#define TP_READ(vector, address) vector = *(const decltype(vector) *)(address)
#define TP_WRITE(address, vector) *(decltype(vector) *)(address) = vector
#define tp_copy_bytes memcpy

#define TP_SHUFFLE(out, low, high, picks)                                                          \
    TP_EACH_LANE(lane)                                                                             \
    (out)[lane] = ((picks)[lane] < TP_WIDTH ? low : high)[(picks)[lane] % TP_WIDTH]
