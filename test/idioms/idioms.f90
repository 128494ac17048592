! For each nest of kernels.f90, prints a hash of its result, how many fast versions ran, and the seconds.
! The first argument is the size. A second is the stride of the arrays that are passed with their shape.
module counting
  integer(8), bind(c, name="runs"), volatile :: runs = 0
end module

program idioms
  use counting
  use kernels
  implicit none
  real(8), allocatable, target :: a(:, :), b(:, :), c(:, :)
  real(8), pointer :: p(:, :), q(:, :), r(:, :)
  complex(8), allocatable :: u(:, :), v(:, :)
  complex(4), allocatable :: e(:, :), f(:, :)
  type(grid) :: g, h
  integer :: n, s, i, first, last
  integer(8) :: start
  character(9) :: text
  real(8) :: alpha, members(131, 131, 3)
  integer :: order
  integer, allocatable :: costs(:, :)
  common /work/ alpha, members, order
  call get_command_argument(1, text); read (text, *) n
  call get_command_argument(2, text); text = trim(text) // " 1"; read (text, *) s
  a = reshape([(1d0 / (mod(i, 1001) + 1), i = 1, n * n)], [n, n])
  b = 1 - transpose(a); c = a
  first = merge(1, n, s > 0); last = n + 1 - first
  p => c(first:last:s, first:last:s); q => a(first:last:s, first:last:s); r => b(first:last:s, first:last:s)
  call system_clock(start)
  call assumed_shape(p, q, r); call report("assumed_shape")
  call contiguous_shape(c, a, b); call report("contiguous_shape")
  call sections(p, q, r); call report("sections")
  call dot_products(p, q, r); call report("dot_products")
  call back_substitution(p, q); call report("back_substitution")
  call triangular_sections(p); call report("triangular_sections")
  costs = reshape([(mod(i, 7), i = 1, 561 * 561)], [561, 561])
  call edit_distance(costs, repeat("acg" // char(200), n), repeat("gata", n)); c = costs(3:4*n:4, 3:4*n:4)
  call report("edit_distance")
  call fixed_columns(p, q); call report("fixed_columns")
  call concurrent_sums(n, c, a, b); call report("concurrent_sums")
  call intrinsic_product(n, c, a, b); call report("intrinsic_product")
  call leading_dimensions(n - 1, c, n, a, n, b, n); call report("leading_dimensions")
  x = a; y = b; z = c
  call module_arrays(n); c = z; call report("module_arrays")
  g = grid(n, c); h = grid(n, a)
  call components(g, h, h); c = g%v; call report("components")
  call pointers(p, q, r); call report("pointers")
  u = cmplx(a, b, 8); v = u; e = u; f = u
  call complex_product(n, v, u, u); c = v%re - v%im; call report("complex_product")
  call complex_sums(f(::s, ::s), e(::s, ::s), e(::s, ::s)); c = f%re - f%im; call report("complex_sums")
  alpha = 0.3d0; order = n; members(:n, :n, 1) = a; members(:n, :n, 2) = b; members(:n, :n, 3) = c
  call common_block(); c = members(:n, :n, 3); call report("common_block")
  call fixed_planes(members(first:last:s, first:last:s, :)); c = members(:n, :n, 3); call report("fixed_planes")
  call whole_arrays(p, q, r); call report("whole_arrays")
contains
  subroutine report(name)
    character(*) :: name
    integer(8) :: now, rate, hash
    integer :: i, j
    call system_clock(now, rate)
    hash = 0
    do j = 1, n; do i = 1, n; hash = ieor(ishftc(hash, 7), transfer(c(i, j), hash)); end do; end do
    print '(a, 1x, z0, 1x, i0, f8.4)', name, hash, runs, real(now - start, 8) / rate
    runs = 0
    call system_clock(start)
  end subroutine
end program
