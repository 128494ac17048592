! Nests as Fortran programmers write them. idioms.f90 runs them.
module kernels
  implicit none
  real(8), allocatable :: x(:, :), y(:, :), z(:, :)
  type grid
    integer :: n
    real(8), allocatable :: v(:, :)
  end type
contains
  subroutine assumed_shape(c, a, b)
    real(8) :: c(:, :), a(:, :), b(:, :), s
    integer :: i, j, k
    do j = 1, size(c, 2); do i = 1, size(c, 1)
      s = 0
      do k = 1, size(a, 2); s = s + a(i, k) * b(k, j); end do
      c(i, j) = s
    end do; end do
  end subroutine
  subroutine contiguous_shape(c, a, b)
    real(8), contiguous :: c(:, :), a(:, :), b(:, :)
    integer :: i, j, k
    do j = 1, size(c, 2); do i = 1, size(c, 1); do k = 1, size(a, 2)
      c(i, j) = c(i, j) + a(i, k) * b(k, j)
    end do; end do; end do
  end subroutine
  subroutine sections(c, a, b)
    real(8) :: c(:, :), a(:, :), b(:, :)
    integer :: j, k
    do j = 1, size(c, 2); do k = 1, size(a, 2)
      c(:, j) = c(:, j) + a(:, k) * b(k, j)
    end do; end do
  end subroutine
  subroutine dot_products(c, a, b)
    real(8) :: c(:, :), a(:, :), b(:, :)
    integer :: i, j
    do j = 1, size(c, 2); do i = 1, size(c, 1)
      c(i, j) = dot_product(a(i, :), b(:, j))
    end do; end do
  end subroutine
  subroutine back_substitution(c, a)
    real(8) :: c(:, :), a(:, :)
    integer :: i, j, n
    n = size(a, 1)
    do j = 1, size(c, 2); do i = n, 1, -1
      c(i, j) = (c(i, j) - sum(a(i, i+1:n) * c(i+1:n, j))) / (a(i, i) + n)
    end do; end do
  end subroutine
  subroutine triangular_sections(c)
    real(8) :: c(:, :)
    integer :: i, j
    do j = 1, size(c, 2); do i = j + 1, size(c, 1)
      c(i, j) = (c(i, j) - dot_product(c(i, 1:j-1), c(j, 1:j-1))) / (c(j, j) + 1d4)
    end do; end do
  end subroutine
  subroutine edit_distance(d, a, b)
    integer :: d(0:, 0:), i, j
    character(*) :: a, b
    do j = 1, len(b); do i = 1, len(a)
      d(i, j) = min(d(i-1, j) + 1, d(i, j-1) + 1, d(i-1, j-1) + merge(0, 1, a(i:i) == b(j:j)) + merge(1, 0, a(i:i) < "b"))
    end do; end do
  end subroutine
  subroutine fixed_columns(c, a)
    real(8) :: c(:, :), a(:, :)
    integer :: i, k
    if (size(c, 2) < 2) return
    do i = 1, size(c, 1); do k = 1, size(a, 1)
      c(i, 1) = c(i, 1) + a(i, k) * a(k, 1)
      c(i, 2) = c(i, 2) - a(i, k) * a(k, 2)
    end do; end do
  end subroutine
  subroutine fixed_planes(u)
    real(8) :: u(:, :, :)
    integer :: i, j, k
    do j = 1, size(u, 2); do i = 1, size(u, 1); do k = 1, size(u, 1)
      u(i, j, 3) = u(i, j, 3) + u(i, k, 1) * u(k, j, 2)
    end do; end do; end do
  end subroutine
  subroutine whole_arrays(c, a, b)
    real(8) :: c(:, :), a(:, :), b(:, :)
    integer :: t, n
    n = size(c, 1)
    do t = 1, 20
      a(2:n-1, 2:n-1) = 0.25d0 * (c(1:n-2, 2:n-1) + c(3:n, 2:n-1) + c(2:n-1, 1:n-2) + c(2:n-1, 3:n))
      c = a + b
    end do
  end subroutine
  subroutine concurrent_sums(n, c, a, b)
    integer :: n, i, j
    real(8) :: c(n, n), a(n, n), b(n, n)
    do concurrent (j = 1:n, i = 1:n)
      c(i, j) = sum(a(i, :) * b(:, j))
    end do
  end subroutine
  subroutine intrinsic_product(n, c, a, b)
    integer :: n
    real(8) :: c(n, n), a(n, n), b(n, n)
    c = matmul(a, b)
  end subroutine
  subroutine leading_dimensions(n, c, ldc, a, lda, b, ldb)
    integer :: n, ldc, lda, ldb, i, j, k
    real(8) :: c(ldc, *), a(lda, *), b(ldb, *)
    do j = 1, n; do k = 1, n; do i = 1, n
      c(i, j) = c(i, j) + a(i, k) * b(k, j)
    end do; end do; end do
  end subroutine
  subroutine module_arrays(n)
    integer :: n, i, j, k
    do j = 1, n; do i = 1, n; do k = 1, n
      z(i, j) = z(i, j) + x(i, k) * y(k, j)
    end do; end do; end do
  end subroutine
  subroutine components(c, a, b)
    type(grid) :: c, a, b
    integer :: i, j, k
    do j = 1, c%n; do i = 1, c%n; do k = 1, c%n
      c%v(i, j) = c%v(i, j) + a%v(i, k) * b%v(k, j)
    end do; end do; end do
  end subroutine
  subroutine pointers(c, a, b)
    real(8), pointer :: c(:, :), a(:, :), b(:, :)
    integer :: i, j, k
    do j = 1, size(c, 2); do i = 1, size(c, 1); do k = 1, size(a, 2)
      c(i, j) = c(i, j) + a(i, k) * b(k, j)
    end do; end do; end do
  end subroutine
  subroutine complex_product(n, c, a, b)
    integer :: n, i, j, k
    complex(8) :: c(n, n), a(n, n), b(n, n)
    do j = 1, n; do i = 1, n; do k = 1, n
      c(i, j) = c(i, j) + a(i, k) * b(k, j)
    end do; end do; end do
  end subroutine
  subroutine complex_sums(c, a, b)
    complex(4) :: c(:, :), a(:, :), b(:, :), s
    integer :: i, j, k
    do j = 1, size(c, 2); do i = 1, size(c, 1)
      s = 0
      do k = 1, size(a, 1); s = s + conjg(a(k, i)) * b(k, j); end do
      c(i, j) = s
    end do; end do
  end subroutine
  subroutine common_block()
    real(8) :: alpha, a, b, c
    integer :: n, i, j, k
    common /work/ alpha, a(131, 131), b(131, 131), c(131, 131), n
    do i = 1, n; do j = 1, n; do k = 1, n
      c(i, j) = c(i, j) + alpha * a(i, k) * b(k, j)
    end do; end do; end do
  end subroutine
end module
