/* Follows a user's CUDA source, and lets the compiler hold the suite's arguments against the
 * entry's parameters. The user's macros are still defined here, so every name has a prefix. */
struct __half;
struct __nv_bfloat16;
struct CUstream_st;

template <class... gb_Types> struct gb_list {
    enum { gb_count = sizeof...(gb_Types) };
};

template <class gb_Result, class... gb_Types>
__host__ __device__ gb_list<gb_Types...> gb_parameters_of(gb_Result (*)(gb_Types...));

/* A letter for a number's type, or 0 for any other. */
template <class gb_Type> struct gb_kind {
    enum { gb_letter = 0, gb_size = 0 };
};
template <class gb_Type> struct gb_kind<const gb_Type> : gb_kind<gb_Type> {};
template <class gb_Type> struct gb_kind<volatile gb_Type> : gb_kind<gb_Type> {};
template <class gb_Type> struct gb_kind<const volatile gb_Type> : gb_kind<gb_Type> {};

#define GB_KIND(gb_type, gb_its_letter, gb_its_size)                                               \
    template <> struct gb_kind<gb_type> {                                                          \
        enum { gb_letter = gb_its_letter, gb_size = gb_its_size };                                 \
    }
#define GB_INTEGER(gb_type)                                                                        \
    GB_KIND(signed gb_type, 'i', sizeof(gb_type));                                                 \
    GB_KIND(unsigned gb_type, 'i', sizeof(gb_type))

GB_INTEGER(char);
GB_INTEGER(short);
GB_INTEGER(int);
GB_INTEGER(long);
GB_INTEGER(long long);
GB_KIND(bool, 'i', 1);
GB_KIND(float, 'f', 4);
GB_KIND(double, 'f', 8);
GB_KIND(__half, 'f', 2);
GB_KIND(__nv_bfloat16, 'b', 2);

/* An integer may carry the bits of a 16-bit number. */
template <class gb_Type, int gb_wanted, int gb_bytes> struct gb_is_like {
    typedef gb_kind<gb_Type> gb_own;
    static const bool gb_holds =
        gb_own::gb_letter == 0 ||
        (gb_own::gb_size == gb_bytes &&
         (gb_own::gb_letter == gb_wanted || (gb_own::gb_letter == 'i' && gb_bytes == 2)));
};

template <class gb_Type, bool gb_is_array, int gb_wanted, int gb_bytes> struct gb_fits {
    static const bool gb_holds = !gb_is_array && sizeof(gb_Type) == gb_bytes &&
                                 gb_is_like<gb_Type, gb_wanted, gb_bytes>::gb_holds;
};

template <class gb_Type, bool gb_is_array, int gb_wanted, int gb_bytes>
struct gb_fits<gb_Type *, gb_is_array, gb_wanted, gb_bytes> {
    static const bool gb_holds = gb_is_array && gb_is_like<gb_Type, gb_wanted, gb_bytes>::gb_holds;
};

template <class gb_Type> struct gb_stream {
    enum { gb_count = 0 };
};
template <> struct gb_stream<CUstream_st *> {
    enum { gb_count = 1 };
};

/* The parameter at a place, where streams take none, and the number of streams. */
struct no_parameter {};

template <class gb_Types, int gb_place> struct gb_at {
    typedef no_parameter gb_type;
    enum { gb_streams = 0 };
};

template <bool gb_is_here, class gb_Here, class gb_Later> struct gb_either {
    typedef gb_Here gb_type;
};
template <class gb_Here, class gb_Later> struct gb_either<false, gb_Here, gb_Later> {
    typedef gb_Later gb_type;
};

template <class gb_First, class... gb_Rest, int gb_place>
struct gb_at<gb_list<gb_First, gb_Rest...>, gb_place> {
    enum { gb_skips = gb_stream<gb_First>::gb_count };
    typedef gb_at<gb_list<gb_Rest...>, gb_place - 1 + gb_skips> gb_later;
    typedef typename gb_either<gb_place == 0 && !gb_skips, gb_First,
                               typename gb_later::gb_type>::gb_type gb_type;
    enum { gb_streams = gb_skips + gb_later::gb_streams };
};

#ifndef __CUDACC_RTC__
/* Calls a host launcher. Each of the values points to an argument. */
template <class gb_Function, class... gb_Done>
void gb_invoke(gb_Function gb_function, gb_list<>, void **, void *, gb_Done... gb_done) {
    gb_function(gb_done...);
}

template <class gb_Function, class gb_First, class... gb_Rest, class... gb_Done>
void gb_invoke(gb_Function gb_function, gb_list<gb_First, gb_Rest...>, void **gb_values,
               void *gb_queue, gb_Done... gb_done) {
    const int gb_skips = gb_stream<gb_First>::gb_count;
    gb_invoke(gb_function, gb_list<gb_Rest...>(), gb_values + 1 - gb_skips, gb_queue, gb_done...,
              *(gb_First *)(gb_skips ? (void *)&gb_queue : *gb_values));
}
#endif
